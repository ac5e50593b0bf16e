"""A Python host of the plugin.

host.py PLUGIN split SECONDS   two functions call it 3 : 1
host.py PLUGIN block           two threads wait inside nested calls until the file "end" exists
host.py PLUGIN churn SECONDS   many short-lived functions, each with a line that follows from its name
"""

import ctypes
import os
import sys
import threading
import time

plugin_round = ctypes.CDLL(sys.argv[1]).plugin_round


def heavy(number):
    for step in range(3):
        plugin_round(number + step)  # the line of heavy


class Work:
    def light(self, number):
        def größe():
            plugin_round(number + 3)  # the line of light

        größe()


def split(seconds):
    end = time.monotonic() + seconds
    number = 0
    while time.monotonic() < end:
        list(map(heavy, [number]))
        Work().light(number)
        number += 4


class Waiter:
    def __init__(self, wait):
        for _ in self.steps(wait):
            pass

    def steps(self, wait):
        yield sorted([1], key=wait)


def wait_for_end(_):
    print(f"pid {os.getpid()} .", flush=True)
    while not os.path.exists("end"):
        time.sleep(0.5)


def block():
    ended = threading.Lock()
    ended.acquire()
    thread = threading.Thread(target=Waiter, args=[lambda _: ended.acquire()])
    thread.start()
    Waiter(wait_for_end)
    ended.release()
    thread.join()


def churn(seconds):
    end = time.monotonic() + seconds
    number = 0
    while time.monotonic() < end:
        line = number % 50 + 1
        scope = {"work": plugin_round}
        exec("\n" * (line - 1) + f"def made_{line:02}(): work(1)", scope)
        scope[f"made_{line:02}"]()
        scope.clear()
        number += 1


{"split": split, "block": block, "churn": churn}[sys.argv[2]](*map(float, sys.argv[3:]))
print("done")
