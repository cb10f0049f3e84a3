"""Times what the scorer does not: a cold start, and how cost grows with the size of a model."""

import re
import resource
import statistics
import subprocess
import sys
import time

import symprob

MGF = ["derive", "mgf(X, t)", "--given", "X ~ Gamma(a, b)"]


def median_seconds(run, repeats=7):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def python(*arguments):
    return lambda: subprocess.run([sys.executable, *arguments], check=True, capture_output=True)


def question(text, given):
    def run():
        result = symprob.derive(text, given=given)
        if result.value is None:
            sys.exit(f"{text[:60]}: {result.reason}")

    return run


def separate_variables(count, wording):
    given = "\n".join(f"X_{i} ~ Poisson({i}/{count})" for i in range(1, count + 1))
    return question(wording.format(" + ".join(re.findall(r"X_\d+", given))), given)


def main():
    cold = median_seconds(python("-m", "symprob", *MGF))
    megabytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
    baseline = median_seconds(python("-c", "import sympy"))
    print(f"cold derive {cold:.2f} s, {cold / baseline:.2f} times `import sympy`")
    print(f"its largest process {megabytes:.0f} MB")
    dice, days = "iid DiscreteUniform(1, 6)", "iid DiscreteUniform(1, 365)"
    runs = {
        "100 dice, P(sum = 350)": question("P(sum(X) = 350)", f"X_1, ..., X_100 ~ {dice}"),
        "23 birthdays": question("P(distinct(X))", f"X_1, ..., X_23 ~ {days}"),
    }
    for size in ("n", "1000000"):
        given = f"X_1, ..., X_{size} ~ iid Uniform(0, 1)"
        runs[f"Var(max) of {size} uniforms"] = question("Var(max(X))", given)
    for count in (20, 200):
        runs[f"variance of a sum of {count}"] = separate_variables(count, "Var({})")
        runs[f"law of a sum of {count}"] = separate_variables(count, "{} ~ ?")
    for name, run in runs.items():
        print(f"{name:32}{1000 * median_seconds(run, 3):8.0f} ms")


if __name__ == "__main__":
    main()
