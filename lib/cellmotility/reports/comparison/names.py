"""What the figures of a comparison call its groups, in what order, and in what colours."""

import pandas as pd

from cellmotility.measures.replicates import FACTOR
from cellmotility.plots.colors import PALETTE, colors_for
from cellmotility.plots.scripts import drawn_names
from cellmotility.reports.study import group_name

KINDS = {"condition": "condition", FACTOR: "level", "replicate": "replicate"}


class Names:
    """The names in a table of replicates. Those that a figure cannot draw are numbered."""

    def __init__(self, replicates: pd.DataFrame, control: str) -> None:
        units = replicates.filter(list(KINDS))
        conditions = [control, *units.condition]
        self.drawn = {
            column: drawn_names(conditions if column == "condition" else values, KINDS[column])
            for column, values in units.items()
        }
        levels = self.drawn.get(FACTOR, {"": ""})
        present = set(groups_of(units))
        self.groups = {
            group_name(condition, level): group_name(drawn, levels[level])
            for level in levels
            for condition, drawn in self.drawn["condition"].items()
            if group_name(condition, level) in present
        }
        """The drawn name of each group, with the control first at each level."""
        shown = list(self.groups.values())
        self.colors = colors_for(shown, dict(zip(shown, PALETTE, strict=False)))

    @property
    def key(self) -> str:
        """The end of a caption, which says what each number stands for, if there are any."""
        entries = [
            f"{drawn} is “{name}”"
            for names in self.drawn.values()
            for name, drawn in names.items()
            if drawn != name
        ]
        return f" In the figure, {'; '.join(entries)}." if entries else ""

    def for_figure(self, table: pd.DataFrame) -> pd.DataFrame:
        """A table in the groups' order, in which `condition` is the drawn name of a row's group."""
        groups = groups_of(table)
        order = groups.map({name: place for place, name in enumerate(self.groups)})
        renamed = table.assign(
            condition=groups.map(self.groups),
            replicate=table.replicate.map(self.drawn["replicate"]),
        )
        return renamed.loc[order.sort_values(kind="stable").index]

    def of_difference(self, row: pd.Series) -> str:
        """The drawn name of a row of `compare_conditions`."""
        conditions = self.drawn["condition"]
        levels = self.drawn.get(FACTOR, {})
        effect = row.get("effect")
        if effect == "factor":
            return f"{levels[row.condition]} − {levels[row.control]}, in {conditions[row.within]}"
        pair = f"{conditions[row.condition]} − {conditions[row.control]}"
        if effect == "interaction":
            first = f"({pair}) in {levels[row.within]}"
            return f"interaction: {first}, minus the same in {levels[row.against]}"
        return f"{pair}, in {levels[row.within]}" if effect else pair


def groups_of(table: pd.DataFrame) -> pd.Series:
    """The name of each row's group."""
    levels = table[FACTOR] if FACTOR in table else [""] * len(table)
    return pd.Series(list(map(group_name, table.condition, levels)), table.index, object)
