"""Options that are given several values: take them all, or refuse them."""

from copy import copy
from itertools import islice
from typing import Any

import typer
from typer.core import TyperCommand, TyperOption

LISTING = "--video"
"""Where this is repeatable it also takes a list, which is what a shell makes of a wildcard."""


class Command(TyperCommand):
    """A command that never lets the last of an option's values silently replace the others."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        args = self._with_lists_repeated(ctx, args)
        parser, single = self.make_parser(ctx), []
        for option in self.get_params(ctx):
            if isinstance(option, TyperOption) and not option.multiple:
                single.append(collecting := copy(option))
                collecting.multiple = True
                collecting.add_to_parser(parser, ctx)
        given, *_ = parser.parse_args([*args])
        for option in () if ctx.resilient_parsing else single:
            if len(values := dict.fromkeys(given.get(str(option.name), ()))) > 1:
                listed = " and ".join(map(repr, values))
                problem = f"it takes one value, but got {listed}. Give it once."
                raise typer.BadParameter(problem, ctx, option)
        return super().parse_args(ctx, args)

    def _with_lists_repeated(self, ctx: Any, args: list[str]) -> list[str]:
        """Turn `--video a b` into `--video a --video b`."""
        options = [each for each in self.get_params(ctx) if isinstance(each, TyperOption)]
        if not any(each.multiple and LISTING in each.opts for each in options):
            return args
        with_a_value = {name for each in options if not each.is_flag for name in each.opts}
        words, repeated, last_option = iter(args), [], ""
        for word in words:
            if word.startswith("-"):
                last_option = word.partition("=")[0]
                repeated += [word, *islice(words, word in with_a_value)]
            else:
                repeated += [LISTING, word] if last_option == LISTING else [word]
        return repeated


def refuse_repeats(app: typer.Typer) -> None:
    """Make each verb that the app has so far a `Command`."""
    for verb in app.registered_commands:
        verb.cls = Command
    for group in app.registered_groups:
        if group.typer_instance:
            refuse_repeats(group.typer_instance)
