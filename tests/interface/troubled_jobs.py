"""The real check, with trouble planted in the statements that name it."""

import os

from symprob.jobs import tasks
from symprob.verify.verdicts import Judge


def check(request, done):
    judge, read_sheet = Judge.judge, tasks.read_sheet

    def troubled(self, statement):
        if "hang" in statement.text:
            pow(9, 9**9)
        if "crash" in statement.text:
            os._exit(1)
        if "bug" in statement.text:
            raise KeyError("planted")
        return judge(self, statement)

    def read_badly(text, format):
        for statement in read_sheet(text, format):
            if "unreadable" in statement.text:
                os._exit(1)
            while "endless" in statement.text:
                pass
            yield statement

    Judge.judge, tasks.read_sheet = troubled, read_badly
    return tasks.check(request, done)
