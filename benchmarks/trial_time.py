"""Milliseconds for one live `ask` and `tell` on location finding."""

import time

import numpy as np

import lindley


def trial_times(policy: lindley.Policy, sessions: int) -> np.ndarray:
    generator, times = np.random.default_rng(0), []
    for sources in generator.standard_normal((sessions, 2, 2)):
        session = lindley.Session(policy)
        while not session.done:
            started = time.perf_counter()
            position = session.ask()["position"]
            asking = time.perf_counter() - started
            signal = 0.1 + (1 / (1e-4 + ((sources - position) ** 2).sum(1))).sum()
            outcome, started = generator.normal(np.log(signal), 0.5), time.perf_counter()
            session.tell(outcome)
            times.append(asking + time.perf_counter() - started)
    return 1000 * np.array(times)


if __name__ == "__main__":
    greedy = lindley.Greedy(lindley.models.location_finding())
    for name, policy in {"bundled": lindley.load("location-finding"), "Greedy": greedy}.items():
        times = trial_times(policy, 20)
        print(f"{name}: mean {times.mean():.3f} ms, slowest {times.max():.3f} ms")
