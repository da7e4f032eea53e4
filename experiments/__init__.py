"""Scripts that draw figures/, and the validations and benchmarks behind the docs."""
