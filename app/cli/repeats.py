"""Refuse an option that takes one value and was given several."""

from copy import copy
from typing import Any

import typer
from typer.core import TyperCommand, TyperOption


class Command(TyperCommand):
    """A command that never lets the last of an option's values silently replace the others."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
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


def refuse_repeats(app: typer.Typer) -> None:
    """Make each verb that the app has so far a `Command`."""
    for verb in app.registered_commands:
        verb.cls = Command
    for group in app.registered_groups:
        if group.typer_instance:
            refuse_repeats(group.typer_instance)
