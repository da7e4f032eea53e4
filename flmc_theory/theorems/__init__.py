"""The theorems that every study is judged against. To add one, write its file and list it here."""

from flmc_theory.theorems import max_entropy, paper

THEOREMS = [
    paper.THEOREM,
    max_entropy.THEOREM,
]
