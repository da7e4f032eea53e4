"""Potentials as the literature writes them, each with a second spelling.

`wells` are rough places for the plain quadrature to look closely; the toolkit is not told of them.
"""

from typing import NamedTuple


class Entry(NamedTuple):
    name: str
    formula: str
    rewritten: str
    wells: tuple[tuple[float, ...], ...] = ()
    eta: float = 0.05

    @property
    def dim(self) -> int:
        return 2 if "x2" in self.formula else 1


# fmt: off
KNOWN = [
    Entry("even mixture", "-log(exp(-(x-2)^2/2) + exp(-(x+2)^2/2))", "x^2/2 + 2 - log(2*cosh(2*x))"),
    Entry("uneven mixture", "-log(0.2*exp(-(x+3)^2/0.5)/0.5 + 0.8*exp(-(x-1)^2/4.5)/1.5)",
          "(x-1)^2/4.5 - log(0.8/1.5 + 0.4*exp((x-1)^2/4.5 - 2*(x+3)^2))"),
    Entry("three-part mixture", "-log((exp(-(x+4)^2) + 2*exp(-x^2) + exp(-(x-4)^2))/4)",
          "x^2 - log((1 + exp(-16)*cosh(8*x))/2)"),
    Entry("narrow mixture", "-log(exp(-(x-1)^2/0.08) + exp(-(x+1)^2/0.08))",
          "(x^2 + 1)/0.08 - log(exp(25*x) + exp(-25*x))", eta=0.01),
    Entry("Laplace mixture", "-log(exp(-sqrt(1+(x-3)^2)) + exp(-sqrt(1+(x+3)^2)))",
          "sqrt(10-6*x+x^2) - log(1 + exp(sqrt(10-6*x+x^2) - sqrt(10+6*x+x^2)))"),
    Entry("Cauchy mixture", "-log(1/(1+(x-2)^2) + 1/(1+(x+2)^2))",
          "log(5-4*x+x^2) + log(5+4*x+x^2) - log(10+2*x^2)"),
    Entry("Student", "2*log(1 + x^2/3)", "-log((3/(3+x^2))^2)"),
    Entry("Cauchy location posterior", "log(1+(x+4.3)^2) + log(1+(x-0.5)^2) + log(1+(x-1.1)^2) + x^2/200",
          "log((1+(x+4.3)^2)*(1+(x-0.5)^2)*(1+(x-1.1)^2)) + (0.1*x)^2/2"),
    Entry("logistic posterior", "log(1+exp(-1.5*x)) + log(1+exp(0.7*x)) + log(1+exp(-2*x)) + x^2/8",
          "-log(1/(1+exp(-1.5*x))) - log((1-tanh(0.35*x))/2) - log(exp(2*x)/(1+exp(2*x))) + x^2/8"),
    Entry("Bernoulli likelihood", "-3*log(1/(1+exp(-x))) - 2*log(1 - 1/(1+exp(-x)))",
          "5*log(1+exp(x)) - 3*x"),
    Entry("logistic density", "x + 2*log(1+exp(-x))", "2*log(2*cosh(x/2))"),
    Entry("log cosh", "log(cosh(x))", "abs(x) + log(1+exp(-2*abs(x))) - log(2)"),
    Entry("Huber", "min(abs(x), 1)*(abs(x) - min(abs(x), 1)/2)", "x^2/2 - max(abs(x)-1, 0)^2/2"),
    Entry("pseudo-Huber", "4*(sqrt(1+(x/2)^2) - 1)", "x^2/(1 + sqrt(1+x^2/4))"),
    Entry("Laplace", "abs(x)", "max(x, -x)"),
    Entry("elastic net", "abs(x) + (x-1.5)^2/2", "sqrt(x^2) + x^2/2 - 1.5*x + 1.125"),
    Entry("generalised normal", "abs(x)^1.5", "(x^2)^0.75"),
    Entry("Gumbel", "x + exp(-x)", "x + cosh(x) - sinh(x)"),
    Entry("log-gamma", "exp(x) - 3*x", "exp(x/2)^2 - log(exp(3*x))"),
    Entry("one-sided quartic", "max(x, 0)^4/4 + sqrt(1+x^2)", "((x+abs(x))/2)^4/4 + (1+x^2)^0.5"),
    Entry("one-sided quadratic", "log(1+exp(x))^2 + sqrt(1+x^2)", "(x + log(1+exp(-x)))^2 + sqrt(1+x*x)"),
    Entry("double well", "(x^2-1)^2", "(x-1)^2*(x+1)^2", eta=0.02),
    Entry("tilted quartic", "(x+5)*(x+1)*(x-1.02)*(x-5)/10 + 0.5", "(x^2-25)*(x^2-0.02*x-1.02)/10 + 1/2",
          eta=0.01),
    Entry("cosh", "cosh(x)", "1 + 2*sinh(x/2)^2"),
    Entry("logistic step", "(1+x^2)^0.6 + 2/(1+exp(-5*x))", "(1+x^2)^0.6 + 1 + tanh(2.5*x)"),
    Entry("sech barrier", "(1+x^2)^0.6 + 3/cosh(x)", "exp(0.6*log(1+x^2)) + 6*exp(x)/(1+exp(2*x))"),
    Entry("compact bump", "(1+x^2)^0.6 + 2*max(0, 1-x^2)^2", "(1+x^2)^0.6 + (1-x^2+abs(1-x^2))^2/2"),
    Entry("far well", "(1+x^2)^0.55 - 130*exp(-(x-73.37)^2/2)", "(1+x^2)^0.55 - 130/exp((73.37-x)^2/2)",
          ((73.37,),), eta=0.005),
    Entry("narrow well", "(1+x^2)^0.6 - 9*exp(-((x-3.217)/0.02)^2)", "(1+x^2)^0.6 - 9*exp(-2500*(x-3.217)^2)",
          ((3.217,),)),
    Entry("Rastrigin", "x^2 + 3 - 3*cos(2*pi*x)", "x^2 + 6*sin(pi*x)^2", eta=0.005),
    Entry("plane mixture", "-log(exp(-((x1-2)^2+x2^2)/2) + exp(-((x1+2)^2+(x2-1)^2)/2))",
          "((x1-2)^2+x2^2)/2 - log(1 + exp(-4*x1 + x2 - 0.5))"),
    Entry("correlated normal", "(x1^2 - 1.6*x1*x2 + x2^2)/0.72", "x1^2/2 + (x2 - 0.8*x1)^2/0.72"),
    Entry("plane Student", "2.5*log(1 + (x1^2+x2^2)/3)", "log((3+x1^2+x2^2)^2.5) - 2.5*log(3)"),
    Entry("plane Cauchy", "1.5*log(1+x1^2+x2^2)", "-log((1+x1^2+x2^2)^-1.5)"),
    Entry("plane logistic", "log(1+exp(-x1-x2)) + log(1+exp(x1-2*x2)) + log(1+exp(x2)) + (x1^2+x2^2)/8",
          "log((1+exp(-x1-x2))*(1+exp(x1-2*x2))*(1+exp(x2))) + x1^2/8 + x2^2/8"),
    Entry("banana", "x1^2/2 + (x2-x1^2)^2/2", "(x1^2 + x2^2 + x1^4)/2 - x2*x1^2"),
    Entry("Rosenbrock", "(1-x1)^2 + 100*(x2-x1^2)^2", "(x1-1)^2 + (10*x2-10*x1^2)^2", ((1, 1),), eta=0.0002),
    Entry("funnel", "x1^2/18 + x2^2*exp(-x1)/2 + x1/2", "(x1+4.5)^2/18 - 1.125 + (x2/exp(x1/2))^2/2",
          ((-4.5, 0),), eta=0.001),
    Entry("ring", "(sqrt(x1^2+x2^2) - 2)^2", "x1^2 + x2^2 - 4*(x1^2+x2^2)^0.5 + 4"),
    Entry("Müller–Brown",
          "(-200*exp(-(x1-1)^2-10*x2^2) - 100*exp(-x1^2-10*(x2-0.5)^2)"
          " - 170*exp(-6.5*(x1+0.5)^2+11*(x1+0.5)*(x2-1.5)-6.5*(x2-1.5)^2)"
          " + 15*exp(0.7*(x1+1)^2+0.6*(x1+1)*(x2-1)+0.7*(x2-1)^2))/20",
          "-10*exp(-(x1-1)^2)*exp(-10*x2^2) - 5*exp(-x1^2)*exp(-10*(x2-0.5)^2)"
          " - 8.5*exp(-(x1+x2-1)^2/2-6*(x1-x2+2)^2) + 0.75*exp((x1+x2)^2/2+0.2*(x1-x2+2)^2)",
          ((-0.56, 1.44),), eta=0.002),
    Entry("far plane well", "(1+x1^2+x2^2)^0.6 - 120*exp(-((x1-40)^2+(x2-3)^2))",
          "(1+x1^2+x2^2)^0.6 - 120*exp(-(x1-40)^2)*exp(-(x2-3)^2)", ((40, 3),), eta=0.002),
    Entry("bent valley", "(1+x1^2+x2^2)^0.6 + log(1+(x2-3*tanh(x1))^2)",
          "(1+x1^2+x2^2)^0.6 + log(1+(x2+3-6/(1+exp(-2*x1)))^2)"),
]

# Written once the toolkit had been mended on the list above, and not tried before their first score.
FRESH = [
    Entry("spike and slab", "-log(0.5*exp(-x^2/0.02)/0.1 + 0.5*exp(-x^2/18)/3)",
          "x^2/18 - log(1/6 + 5*exp(x^2/18 - 50*x^2))", eta=0.005),
    Entry("Student mixture", "-log(0.3*(1+(x+5)^2/3)^-2 + 0.7*(1+(x-2)^2/3)^-2)",
          "-log(2.7/(28+10*x+x^2)^2 + 6.3/(7-4*x+x^2)^2)"),
    Entry("probit posterior", "-2*log((1+erf(x/sqrt(2)))/2) - log(1 - (1+erf(0.5*x/sqrt(2)))/2) + x^2/18",
          "-log((0.5+0.5*erf(x/sqrt(2)))^2*(1+erf(-x/sqrt(8)))) + log(2) + (x/3)^2/2"),
    Entry("Poisson posterior", "exp(x) + exp(2*x) - 7*x + x^2/2", "exp(x)*(1+exp(x)) + (x-7)^2/2 - 24.5",
          eta=0.01),
    Entry("horseshoe-like prior", "-log(log(1 + 4/(x^2+0.01))) + (x-2)^2/2",
          "-log(log(4.01+x^2) - log(0.01+x^2)) + x^2/2 - 2*x + 2", eta=0.01),
    Entry("double-exponential prior", "2*abs(x) + 2.5*log(1+(x-3)^2/4)",
          "-log(exp(-2*abs(x))*32/(13-6*x+x^2)^2.5)"),
    Entry("Johnson SU", "asinh(x)^2/2 + log(1+x^2)/2", "log(x+sqrt(1+x^2))^2/2 + log(sqrt(1+x^2))"),
    Entry("check loss", "max(0.8*(x-1), 0.2*(1-x)) + max(0.8*(x+2), -0.2*(x+2)) + max(0.8*x, -0.2*x)",
          "(abs(x-1) + abs(x+2) + abs(x))/2 + 0.9*x + 0.3"),
    Entry("Tukey", "1.5*(1 - max(0, 1-(x/3)^2)^3) + sqrt(1+(x-1)^2)/2",
          "1.5 - 1.5*(1 - min(x^2, 9)/9)^3 + sqrt(0.5 - x/2 + x^2/4)"),
    Entry("confined Morse", "4*(1-exp(-(x-1)))^2 + x^2/20", "4 - 8*exp(1-x) + 4*exp(2-2*x) + 0.05*x^2",
          eta=0.005),
    Entry("soft-core Lennard-Jones", "4*(1/(0.5+x^6)^2 - 1/(0.5+x^6)) + x^2/10",
          "8*(1-2*x^6)/(1+2*x^6)^2 + 0.1*x^2", eta=0.005),
    Entry("Styblinski–Tang", "(x^4 - 16*x^2 + 5*x)/2", "(x^2-8)^2/2 - 32 + 2.5*x", eta=0.005),
    Entry("far Pöschl–Teller well", "sqrt(1+x^2) - 30/cosh(10*(x+21.3))^2",
          "sqrt(1+x^2) - 30*(1 - tanh(10*x+213)^2)", ((-21.3,),), eta=0.001),
    Entry("Himmelblau", "((x1^2+x2-11)^2 + (x1+x2^2-7)^2)/10",
          "(x1^4 + x2^4 + 2*x1*x2*(x1+x2) - 21*x1^2 - 13*x2^2 - 14*x1 - 22*x2)/10 + 17", eta=0.01),
    Entry("three-hole",
          "3*exp(-x1^2-(x2-1/3)^2) - 3*exp(-x1^2-(x2-5/3)^2) - 5*exp(-(x1-1)^2-x2^2) - 5*exp(-(x1+1)^2-x2^2)"
          " + 0.2*x1^4 + 0.2*(x2-1/3)^4",
          "exp(-x1^2)*(3*exp(-(x2-1/3)^2) - 3*exp(-(x2-5/3)^2) - 10*exp(-1-x2^2)*cosh(2*x1))"
          " + (x1^4 + (x2-1/3)^4)/5", eta=0.02),
    Entry("confined Ackley",
          "20 - 20*exp(-0.2*sqrt((x1^2+x2^2)/2)) - exp((cos(2*pi*x1)+cos(2*pi*x2))/2) + (x1^2+x2^2)/20",
          "20*(1 - exp(-sqrt(0.02*x1^2+0.02*x2^2))) - exp(cos(pi*(x1+x2))*cos(pi*(x1-x2))) + x1^2/20"
          " + x2^2/20", eta=0.005),
    Entry("six-hump camel", "(4 - 2.1*x1^2 + x1^4/3)*x1^2 + x1*x2 + (4*x2^2-4)*x2^2",
          "4*x1^2 - 2.1*x1^4 + x1^6/3 + x1*x2 + (2*x2^2-1)^2 - 1", eta=0.01),
    Entry("hybrid Rosenbrock", "(x1-1)^2 + 5*(x2-x1^2)^2", "1 - 2*x1 + x1^2*(1 - 10*x2 + 5*x1^2) + 5*x2^2",
          ((1, 1),), eta=0.005),
    Entry("unknown mean and scale", "5*x2 + (4 + 5*(x1-1)^2)/(2*exp(2*x2)) + x1^2/50 + x2^2/2",
          "exp(-2*x2)*(4.5 - 5*x1 + 2.5*x1^2) + (x2+5)^2/2 - 12.5 + 0.02*x1^2", eta=0.01),
    Entry("plane probit",
          "-log((1+erf((x1+x2)/sqrt(2)))/2) - log((1+erf((x1-2*x2)/sqrt(2)))/2) + (x1^2+x2^2)/2",
          "-log((1-erf(-(x1+x2)/sqrt(2)))*(1-erf((2*x2-x1)/sqrt(2)))/4) + x1^2/2 + x2^2/2"),
    Entry("fused lasso", "((x1-2)^2 + (x2-0.5)^2)/2 + abs(x1-x2) + abs(x1)/2",
          "(x1^2+x2^2)/2 - 2*x1 - x2/2 + 2.125 + max(x1, x2) - min(x1, x2) + sqrt(x1^2)/2"),
]
# fmt: on
