"""The result of a comparison, in plain words."""

from typing import Any

from glotfit.baselines import TRIVIAL


def remark(row: dict[str, Any], results: dict[str, Any]) -> str:
    if row["status"] == "screened":
        return "screened: a short run on part of the data, not ranked"
    if row["status"] != "trained":
        return f"{row['status']}: {row['reason']}"
    parts = [
        "winner"
        if row["name"] == results["winner"]
        else "differs from the winner"
        if row["differs"]
        else "no clear difference"
    ]
    if "p_value" in row:
        parts[0] += f" (p = {row['p_value']:.3f})"
    if row["cut_short"]:
        parts.append("cut short by the budget")
    if seeds := row.get("seeds"):
        test = seeds["test"]
        parts.append(f"{len(test['values'])} seeds: {test['mean']:.2f} ± {test['sd']:.2f} on test")
    return "; ".join(parts)


def answer(results: dict[str, Any]) -> list[str]:
    trained = [row for row in results["systems"] if row["status"] == "trained"]
    winner = next(row for row in trained if row["name"] == results["winner"])
    others = [row for row in trained if row is not winner]
    low, high = winner["interval"]
    sentences = [
        f"Use {winner['name']}.",
        f"It scores {winner['test']:.1f} {results['metric']} on test, "
        f"and most likely {low:.1f} to {high:.1f} on more text of this kind.",
    ]
    baseline = next((row for row in others if row["kind"] == "baseline"), None)
    rival = next((row for row in others if row["kind"] != "baseline"), None)
    for row, role in ((rival, "its closest rival"), (baseline, "the baseline")):
        if row:
            side = "better" if winner["test"] > row["test"] else "worse"
            verdict = f"is clearly {side}" if row["differs"] else "is not clearly better"
            role = "the trivial baseline" if row["name"] == TRIVIAL else role
            sentences.append(f"It {verdict} than {role}, {row['name']} ({row['test']:.1f}).")
    return sentences


def families(results: dict[str, Any]) -> str:
    trained = [row for row in results["systems"] if row["status"] == "trained"]
    own, shared = (
        next((r for r in trained if r["kind"] == kind), None)
        for kind in ("monolingual", "multilingual")
    )
    if not own or not shared:
        return (
            f"No {'multilingual' if own else 'monolingual'} encoder was trained to the end, "
            "so the two "
            "kinds can't be compared. --language adds a language's own encoders."
        )
    return (
        f"The best monolingual encoder on dev, {own['name']}, scores {own['test']:.1f} on test "
        f"({own['interval'][0]:.1f} to {own['interval'][1]:.1f}). "
        f"The best multilingual one, {shared['name']}, "
        f"scores {shared['test']:.1f} ({shared['interval'][0]:.1f} to {shared['interval'][1]:.1f})."
    )


def more_data(results: dict[str, Any]) -> str:
    if len(curve := results["learning_curve"]) < 2:
        return "This was not measured: the budget left no time for it, or the data is too small."
    half, whole = curve[-2:]
    gain = whole["dev"] - half["dev"]
    verdict = (
        "More data would very likely help."
        if gain > 1
        else "More of the same data may help only a little."
    )
    return (
        f"Going from {half['examples']} to {whole['examples']} examples "
        "moved the quick baseline by "
        f"{gain:+.1f} points on dev. {verdict} Encoders usually gain less than the baseline does."
    )


def column_answer(table: dict[str, Any], column: str) -> str:
    """Which row of a study's column to use, and which rows it is clearly apart from."""
    cells = {row["name"]: row["cells"][column] for row in table["rows"] if column in row["cells"]}
    leader = table["leaders"][column]
    best = cells[leader]
    groups: dict[str, list[str]] = {}
    for name, cell in cells.items():
        if "differs" in cell:
            side = "better" if best["test"] > cell["test"] else "worse"
            groups.setdefault(
                f"clearly {side}" if cell["differs"] else "not clearly better", []
            ).append(name)
    gaps = "".join(
        f" It is {verdict} than {', '.join(names)}." for verdict, names in groups.items()
    )
    scores = f"It scores {best['test']:.1f} {best['metric']} on test."
    return f"{table['name']}, {column}: use {leader}, the best on dev. {scores}{gaps}"
