"""Times one POT call on the inputs that the harness saved, and prints JSON.

Loading, imports and a warm-up stay outside the timed part.
"""
import json
import os
import sys
import time
import warnings

import numpy as np
import ot
import ot.coot

UNCAPPED = 10**8  # POT's default caps the simplex and then returns wrong plans.

warnings.simplefilter("ignore")
job = json.load(sys.stdin)


def load(name):
    return np.load(os.path.join(job["Dir"], name + ".npy"))


def weights(name, count):
    if not os.path.exists(os.path.join(job["Dir"], name + ".npy")):
        return np.full(count, 1 / count)
    w = load(name).ravel()
    return w / w.sum()


def marginal_error(plan, a, b):
    return max(np.abs(plan.sum(1) - a).sum(), np.abs(plan.sum(0) - b).sum())


X, Y = load("x"), load("y")
a, v = weights("row-weights-x", X.shape[0]), weights("col-weights-x", X.shape[1])
b, w = weights("row-weights-y", Y.shape[0]), weights("col-weights-y", Y.shape[1])


def descend(target, rounds, stop):
    return ot.coot.co_optimal_transport(
        X, target, a, v, b, w, epsilon=tuple(job["Eps"]), nits_bcd=rounds, nits_ot=UNCAPPED,
        tol_bcd=1e-14, early_stopping_tol=stop, tol_sinkhorn=job["InnerTol"], log=True)


# Each task returns a function that describes its result, to be called untimed.
def solve():
    P, Q, log = descend(Y, job["Rounds"], 0)
    return lambda: dict(value=log["distances"][-1], rounds=len(log["distances"]),
                        marginal_error=max(marginal_error(P, a, b), marginal_error(Q, v, w)))


def kl_of_products(p, q, r, s):
    """KL(p⊗q | r⊗s), without forming the products."""
    def weighted_log(x, y):
        return (x[x > 0] * np.log(x[x > 0] / y[x > 0])).sum()
    return q.sum() * weighted_log(p, r) + p.sum() * weighted_log(q, s) - p.sum() * q.sum() + r.sum() * s.sum()


def unbalanced():
    rho, eps = job["Rho"], max(job["Eps"])
    # Here POT solves for the columns first; on the transposes it takes our steps.
    Q, P, log = ot.gromov.unbalanced_co_optimal_transport(
        X.T, Y.T, v, a, w, b, reg_marginals=rho, epsilon=eps, unbalanced_solver="sinkhorn",
        max_iter=job["Rounds"], tol=0, max_iter_ot=UNCAPPED, tol_ot=job["InnerTol"], log=True)

    def describe():
        # POT's own report of this value leaves terms out.
        p1, p2, q1, q2 = P.sum(1), P.sum(0), Q.sum(1), Q.sum(0)
        value = p1 @ X**2 @ q1 + p2 @ Y**2 @ q2 - 2 * (P * (X @ Q @ Y.T)).sum()
        value += rho * (kl_of_products(p1, q1, a, v) + kl_of_products(p2, q2, b, w))
        value += eps * kl_of_products(P, Q, np.outer(a, b), np.outer(v, w))
        return dict(value=value, rounds=len(log["error"]))
    return describe


def cocluster():
    summary, inner, scale = Y, 0, X.var()
    for _ in range(job["Rounds"]):
        P, Q, log = descend(summary, job["InnerRounds"], job["CoclusterTol"] * scale)
        summary = P.T @ X @ Q / np.outer(b, w)
        inner, scale = inner + len(log["distances"]), log["distances"][-1]
    return lambda: dict(value=a @ X**2 @ v - b @ summary**2 @ w, rounds=job["Rounds"], inner_rounds=inner,
                        marginal_error=max(marginal_error(P, a, b), marginal_error(Q, v, w)))


def linear():
    plan = ot.emd(a, b, X, numItermax=UNCAPPED)
    return lambda: dict(value=(plan * X).sum())


def gw():
    _, log = ot.gromov.gromov_wasserstein(X, Y, a, b, symmetric=True, max_iter=job["Rounds"], log=True,
                                          numItermaxEmd=UNCAPPED)
    return lambda: dict(value=log["gw_dist"], rounds=len(log["loss"]) - 1)


def product():
    np.matmul(X, Y.T, out=destination)
    return lambda: dict(value=destination[0].sum())


task = dict(solve=solve, call=solve, cocluster=cocluster, linear=linear, gw=gw, product=product)[job["Task"]]
if job["Rho"] > 0:
    task = unbalanced
if task is product:
    destination = X @ Y.T

# Start the BLAS threads and load POT's compiled parts.
warm = np.random.default_rng(0).random((300, 300))
ot.coot.co_optimal_transport(warm, warm.T, epsilon=(1.0, 0), nits_bcd=1, nits_ot=UNCAPPED)


def timed():
    calls, start = 0, time.perf_counter()
    while calls == 0 or time.perf_counter() - start < job["LeastSeconds"]:
        describe, calls = task(), calls + 1
    return describe, (time.perf_counter() - start) / calls


describe, seconds = timed()
if job["Task"] not in ("solve", "cocluster"):
    describe, seconds = timed()  # Our library calls are timed warm too.
result = {name: x if isinstance(x, int) else float(x) for name, x in describe().items()}
json.dump(dict(result, seconds=seconds), sys.stdout, allow_nan=False)
