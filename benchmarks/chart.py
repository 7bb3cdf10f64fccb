"""Draws the main operations of each container as bars, with gnuplot."""

import subprocess
from pathlib import Path

from runs import Results, Run
from tables import number

OURS, OTHERS = 0x1F6FEB, 0xAFB8C1
OPERATIONS = {
    "first_fill": "first fill",
    "destroy": "destroy",
    "churn": "churn",
    "lookup": "lookup",
}


def draw(path: Path, title: str, contenders: dict[str, Run], results: Results) -> None:
    present = {name: run for name, run in contenders.items() if run["cpu"] in results}
    script = [
        "set terminal svg size 900,320 font 'sans-serif,13' background 'white' noenhanced",
        f"set output '{path.name}'",
        "set style fill solid noborder; set border 2; unset key; unset xtics; set ytics scale 0",
        f"set yrange [{len(present) - 0.4}:-0.6]",
        f"set multiplot layout 1,{len(OPERATIONS)} title '{title}' margins 0.19,1,0.02,0.8 spacing 0",
    ]
    for operation, heading in OPERATIONS.items():
        times = {name: results[run[operation]] for name, run in present.items()}
        script.append(f"${operation} << END")
        for name, time in times.items():
            colour = OURS if name.endswith("Pool") else OTHERS
            script.append(f'"{name}" {time} {colour} "{number(time)}"')
        script += [
            "END",
            f"set title '{heading}' offset 0,-0.7; set xrange [0:{1.35 * max(times.values())}]",
            f"plot ${operation} using 2:0:(0):2:($0-0.35):($0+0.35):3:ytic(1) with boxxyerror"
            " linecolor rgb variable, '' using 2:0:(strcol(4)) with labels left offset 0.4,0",
            "unset ytics",
        ]
    subprocess.run(["gnuplot"], input="\n".join(script), text=True, cwd=path.parent, check=True)
