"""The constants of a potential that theorems speak of."""
