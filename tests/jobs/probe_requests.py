"""Requests that misbehave on purpose. The worker imports them by this module's name."""

import os
import time
from dataclasses import dataclass

from gnnviz.core.errors import UserError
from gnnviz.jobs.request import Lane, Request


@dataclass(frozen=True)
class Probe(Request):
    lane = Lane.FILES
    act: str
    value: object = None

    def run(self, progress):
        return getattr(self, self.act)(progress)

    def echo(self, progress):
        print("Printing must not corrupt the pipe.")
        return self.value

    def address(self, progress):
        return id(self.value)

    def relay(self, progress):
        progress.publish("started")
        while True:
            progress.report("Waiting")
            for command in progress.commands():
                progress.publish(command)
            time.sleep(0.005)

    def hang(self, progress):
        progress.publish("started")
        time.sleep(3600)

    def die(self, progress):
        os._exit(9)

    def refuse(self, progress):
        raise UserError("That will not do.")

    def crash(self, progress):
        return 1 / 0
