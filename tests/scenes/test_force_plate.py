"""Which columns, units and rate are read from a force plate's export."""

import json
import shutil
from pathlib import Path

import ezc3d
import numpy as np
import openpyxl
import pytest
from helpers import ROOT
from made_up_jumps import made_up

import evo
from evo import InputError

jumper, terms = evo.builtin_scene("jumper"), evo.builtin_fitness("jump")
RECORDINGS = ROOT / "tests" / "recordings"  # all made up
JUMP = made_up(np.random.default_rng(0), rate=500, noise=1)
F, T = JUMP.force, np.arange(len(JUMP.force)) / 500
N, SIDE = np.arange(len(F)), 0.01 * F  # a counter; a horizontal force or a moment
CLEAN, TARED = (70, 0.560), (75, 0.394)
ANSWERS = {
    "slow-dip.csv": (75, 0.224, 1.98, 0.336),
    "stand-squat-jump.csv": (75, 0.429, 2.56, 0.320),
    "deep.csv": (75, 0.471, 2.70, 0.581),
    **dict.fromkeys(["not-zeroed.csv", "tare-line.csv", "y-up.mot", "normal-force.csv"], TARED),
    **dict.fromkeys(["z-left.csv", "ragged-end.csv"], TARED),
    **dict.fromkeys(["clean.csv", "pounds.csv", "subject-column.csv", "logger.csv"], CLEAN),
    **dict.fromkeys(["vicon.csv", "bioware.txt", "units-row.csv", "utf16.txt"], CLEAN),
    "left-right-combined.csv": CLEAN,
}


def read(path, rate=None, columns=()):
    """Mass, apex, take-off speed and depth."""
    jump = jumper._recorded_jump.measure(jumper._force_plate.read(Path(path), rate, columns))
    measures = terms.jump_height, terms.takeoff_velocity, terms.crouch_depth
    return jump.constants["mass"], *(measure(jump) for measure in measures)


def assert_reads(path, **options):
    mass, apex, *_ = read(path, **options)
    assert mass == pytest.approx(JUMP.mass, abs=0.1) and apex == pytest.approx(JUMP.apex, abs=0.005)


def save(header, *columns, separator=",", footer="", encoding="utf-8"):
    rows = [separator.join(f"{cell:.10g}" for cell in row) for row in np.round(columns, 5).T]
    Path("plate.txt").write_text("\n".join([header, *rows, footer]), encoding=encoding)
    return "plate.txt"


@pytest.mark.parametrize("name", ANSWERS)
def test_each_file_gives_its_known_answer(name):
    found = read(RECORDINGS / name)
    for value, answer, tolerance in zip(
        found, ANSWERS[name], (0.5, 0.01, 0.02, 0.01), strict=False
    ):
        assert value == pytest.approx(answer, abs=tolerance)


def separated(separator, decimal="."):
    return lambda text: text.replace("\t", ",").replace(",", separator).replace(".", decimal)


def quoted_with_decimal_commas(text):
    rows = [line.split("\t" if "\t" in line else ",") for line in text.splitlines()]
    return "\n".join(",".join(f'"{cell.replace(".", ",")}"' for cell in row) for row in rows)


WAYS = {
    "tabs": separated("\t"),
    "semicolons": separated(";"),
    "semicolons and decimal commas": separated(";", ","),
    "tabs and decimal commas": separated("\t", ","),
    "quoted": quoted_with_decimal_commas,
    "upper case": str.upper,
    "lower case": str.lower,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "title": lambda text: "Trial 3, after the warm-up (left)\n\n" + text,
    "empty rows": lambda text: text.replace("0\n", "0\n\n").replace("7\n", "7\n\n"),
    "footer": lambda text: text + "\nEnd of export\n",
}


@pytest.mark.parametrize("way", WAYS)
def test_the_same_files_saved_another_way_give_the_same_values(way):
    for name in ANSWERS:
        encoding = "utf-16" if name == "utf16.txt" else "utf-8"
        text = WAYS[way]((RECORDINGS / name).read_text(encoding))
        Path(name).write_bytes(text.encode(encoding))
        assert read(name) == pytest.approx(read(RECORDINGS / name)), name


PLATE = [SIDE, SIDE, F / 2, SIDE, SIDE, 9 * SIDE]
LAYOUTS = {
    "AMTI NetForce": ("", *PLATE, *PLATE),
    "Bertec": ("Time,Sync,Fx,Fy,Fz,Mx,My,Mz,COPx,COPy", T, N % 2, SIDE, SIDE, F, *[SIDE] * 5),
    "Kistler BioWare": (
        "BioWare Version 5.3 Export\nDevice:,A,A,A,B,B,B\nRate (Hz):,500,500,500,500,500,500\n"
        "Normalized force (N):,686,686,686,686,686,686\nName:,Zoë\n"
        "abs time (s),Fz,|Ft|,Ax,Fz,|Ft|,Ax\n,N,N,m,N,N,m",
        T, *[F / 2, F / 2, SIDE] * 2,
    ),
    "BioWare sensors": (
        "abs time,Fx,Fz,Fz1,Fz2,Fz3,Fz4\ns,N,N,N,N,N,N", T, SIDE, F, *[F / 4] * 4,
    ),
    "BioWare sensors of two plates": (
        "abs time" + ",Fz,Fz1,Fz2,Fz3,Fz4" * 2, T, *[F / 2, *[F / 8] * 4] * 2,
    ),
    "Visual3D scalars": (
        ",a.c3d,a.c3d\n,FZsum,KneeAngle\n,DERIVED,DERIVED\n,PROCESSED,PROCESSED\nITEM,X,X",
        N + 1, F, SIDE,
    ),
    "Visual3D components": (
        ",a.c3d" * 6 + "\n,FP1,FP1,FP1,FP1,FP2,FP2\n,FORCE,FORCE,COFP,COFP,FORCE,FORCE\n"
        + ",ORIGINAL" * 6 + "\nITEM,Y,Z,Y,Z,Y,Z",
        N + 1, *[SIDE, F / 2, SIDE, SIDE, SIDE, F / 2],
    ),
    "Vicon Nexus": (
        "Events\n100\nSubject,Context,Name,Time (s)\nS,Left,Foot Off,1.2\n\nDevices\n500\n"
        ",,1 - Force,,1 - CoP,2 - Force,,3 - Force,\nFrame,Sub Frame,Fx,Fz,Cz,Fx,Fz,Fx,Fz\n"
        ",,N,N,mm,N,N,N,N",
        N // 5 + 1, N % 5, SIDE, -F / 2, SIDE, SIDE, -F / 2, SIDE, N % 3,
    ),
    "Vald ForceDecks": (
        "Weight,70.0\nFrequency,500\nRecording Date,2024-01-02\n\nTime,Left,Right", T, F / 2, F / 2,
    ),
    "Hawkin": ("Time (s),Left (N),Right (N),Combined (N),Velocity (m/s)", T, F / 2, F / 2, F, SIDE),
    "PASCO": ("Time (s) Run #1,Normal Force (N) Run #1,Force Beam 1 (N) Run #1", T, F, F / 4),
    "Vernier Logger Pro": ("Latest: Time (s),Latest: Force (N),Latest: Position (m)", T, F, SIDE),
    "Vernier text": ("Vernier Format 2\nJump.cmbl 1/2/2024\nLatest\nTime,Force\nt,F\ns,N\n", T, F),
    "OpenSim": (
        "nRows=9\nendheader\ntime,ground_force_vy,ground_force_py,1_ground_force_vy,ground_torque_y",
        T, F / 2, SIDE, F / 2, SIDE,
    ),
    "one column": ("", F),
    "downward": ("", -F),
    "a counter": ("", N, F),
    "times": ("", T, F),
    "rounded times": ("t,Fz", (T / 0.005).round() * 0.005, F),
    "milliseconds": ("Time,Fz", 1000 * T, F),
    "kilonewtons": ("Time [ms],Fz [kN]", 1000 * T, F / 1000),
    "kilograms": ("Zeit,Kraft_kg,Fx", T, F / 9.80665, SIDE),
    "sides in brackets": ("time,Fz (left),Fz (right)", T, 0.4 * F, 0.6 * F),
    "a short row of units": ("time,Fz,Sync\nms,kN,", 1000 * T, F / 1000, N % 2),
    "a comment": ("# time,fz", T, F),
}  # fmt: skip
UNTIMED = ("AMTI NetForce", "one column", "downward", "a counter")
UNTIMED += ("Visual3D scalars", "Visual3D components")


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(layout):
    footer = "\nTrajectories\n100\nFrame,Sub Frame,X\n,,mm\n1,0,5\n" * (layout == "Vicon Nexus")
    path = save(*LAYOUTS[layout], footer=footer, encoding="cp1252")
    assert_reads(path, rate=500 if layout in UNTIMED else None)


@pytest.mark.parametrize(
    ("header", "columns", "separator"),
    [
        ("", [F], " "),
        ("Vertical force (N)", [F], " "),
        ("", [T, F], "  "),
        ("Time (s) Fz (kN)", [T, F / 1000], " "),
    ],
)
@pytest.mark.parametrize("decimal", ".,")
def test_single_columns_and_spaces(header, columns, separator, decimal):
    path = Path(save(header, *columns, separator=separator))
    path.write_text(path.read_text().replace(".", decimal))
    assert_reads(path, rate=500)


@pytest.mark.parametrize("marks", [",.", ".,", " ,", "'."])
def test_thousands_marks(marks):
    forces = [f"{force:,.2f}".translate(str.maketrans(",.-", marks + "−")) for force in F]
    Path("plate.txt").write_text(
        "\n".join(f"{i};{force}" for i, force in enumerate(forces)), "utf-8"
    )
    assert_reads("plate.txt", rate=500)


def test_whole_numbers_with_thousands_marks():
    rows = [f'{time:.3f},"{force:,.0f}"' for time, force in zip(T, F, strict=True)]
    Path("plate.txt").write_text("\n".join(rows))
    assert_reads("plate.txt")


@pytest.mark.parametrize(
    ("layout", "choice"),
    [
        (("Time,Fz raw,Fz filtered", T, F, F), ["fz filtered"]),
        (("Time,Fz,Fz2", T, F, F), ["Fz"]),
        (("Time,Force Run #1,Force Run #2", T, F, F), ["3"]),
        (("Time,Fz1,Fz2,Fz3", T, F / 2, F / 2, F), ["Fz1", "Fz2"]),
        (("Time,Fz,Fz1,Fz2,Fz3,Fz4", T, 0.4 * F, 0.6 * F, *[0 * F] * 3), ["Fz", "Fz1"]),
        (("Time,Links,Rechts", T, F / 2, F / 2), ["Links", "3"]),
        (("", T, F / 2, F / 2), ["2", "3"]),
        (("Time,Fx,Fy,Fz", T, SIDE, F, SIDE), ["Fy"]),
        (("Time,Fz", T, F / 4.44822), ["2 (lbf)"]),
    ],
)
def test_what_would_need_a_guess_is_left_to_the_user(layout, choice):
    with pytest.raises(InputError, match="--columns"):
        read(save(*layout))
    assert_reads("plate.txt", columns=choice)


@pytest.mark.parametrize(
    ("files", "folders", "column"),
    [
        ("jump1.c3d,jump2.c3d", "ORIGINAL,ORIGINAL", "Fz trial 2"),
        ("a.c3d,a.c3d", "ORIGINAL,PROCESSED", "Fz processed"),
    ],
)
def test_visual3d_trials_and_folders_are_not_summed(files, folders, column):
    path = save(f",{files}\n,Fz,Fz\n,ANALOG,ANALOG\n,{folders}\nITEM,0,0", N + 1, F, F)
    with pytest.raises(InputError, match="cannot tell which columns"):
        read(path, 500)
    assert_reads(path, rate=500, columns=[column])


@pytest.mark.parametrize(
    ("layout", "options", "message"),
    [
        (("", F), {}, "--rate HZ"),
        (("", T, F), {"rate": 600}, "says 500 Hz"),
        (("Rate (Hz): 500\nFz", F), {"rate": 600}, "says 500 Hz"),
        (("", np.delete(T, 9), np.delete(F, 9)), {}, "line 11: time jumps"),
        (("Time,Fz (stone)", T, F), {}, "the unit 'stone'"),
        (("Time,Fz\ns,V", T, F), {}, "the unit 'V'"),
        (("Time (frames),Fz", N, F), {}, "the unit 'frames'"),
        (("Time,Fz\n0,oops", T + 1, F), {}, "line 2: 'oops' is not a number"),
        (("Time,Fz\n,686", T, F), {}, "line 2: a time is missing"),
        (("Time,Fz\n-0.002,", T, F), {}, "line 2: a force is missing"),
        (("Time,Fz", T, F, F), {}, "cannot tell which columns"),
        (("Time,Fz", T, F), {"columns": ["Fy"]}, "0 columns are called 'fy'.*2: Fz"),
    ],
)
def test_a_fault_is_named(layout, options, message):
    with pytest.raises(InputError, match=message):
        read(save(*layout), **options)


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".c3d"])
@pytest.mark.parametrize(
    "content", [b"", b"Fz\n", b"1\n", b"1," * 200_000, bytes(range(256)) * 99], ids=len
)
def test_what_is_no_recording_gets_a_message(suffix, content):
    Path(f"x{suffix}").write_bytes(content)
    with pytest.raises(InputError, match=f"x{suffix}"):
        read(f"x{suffix}", 1000)


def test_a_workbook():
    book = openpyxl.Workbook()
    book.active.append(["Notes on the session"])
    sheet = book.create_sheet("Trial 1")
    for row in [["Subject", 17], [], ["Time (s)", "Fz (kN)"], *zip(T, F / 1000, strict=True)]:
        sheet.append(row)
    book.save("jump.xlsx")
    assert_reads("jump.xlsx")
    book.copy_worksheet(sheet)
    book.save("jump.xlsx")
    with pytest.raises(InputError, match="several sheets of data: Trial 1, Trial 1 Copy"):
        read("jump.xlsx")


@pytest.mark.parametrize("up", ["z", "y", None])
def test_a_c3d_file_with_two_platforms_or_only_channels(up):
    file, count = ezc3d.c3d(), len(F) // 5 * 5
    point, analog = file["parameters"]["POINT"], file["parameters"]["ANALOG"]
    point["RATE"]["value"], point["LABELS"]["value"], point["UNITS"]["value"] = [100], ["m"], ["mm"]
    analog["RATE"]["value"] = [500]
    analog["LABELS"]["value"] = [
        f"{kind}{axis}{n}" for n in "12" for kind in "FM" for axis in "xyz"
    ]
    file["data"]["points"] = np.ones((4, 1, count // 5))
    file["data"]["analogs"] = -np.array([PLATE * 2])[..., :count]
    if up:
        corners = np.array([[200.0, -200, -200, 200], [300, 300, -300, -300], [0, 0, 0, 0]])
        platform = file["parameters"]["FORCE_PLATFORM"]
        platform["USED"]["value"], platform["TYPE"]["value"] = np.array([2]), np.array([2, 2])
        platform["ORIGIN"]["value"] = np.tile([[0.0], [0], [-40]], 2)
        platform["CHANNEL"]["value"] = np.arange(1, 13).reshape(2, 6).T
        turned = corners[[0, 2, 1]] if up == "y" else corners
        platform["CORNERS"]["value"] = np.dstack([turned, turned])
    file.write("jump.c3d")
    assert_reads("jump.c3d")


def write_c3d(platform_type, channels, unit="N", calibration=None, labels=None, point_rate=500):
    """Write one platform's `channels` at 500 Hz to a file without markers, and return its path."""
    file = ezc3d.c3d()
    analog, platform = (file["parameters"][name] for name in ("ANALOG", "FORCE_PLATFORM"))
    file["parameters"]["POINT"]["RATE"]["value"] = [500]
    analog["RATE"]["value"] = [500]
    analog["LABELS"]["value"] = labels or [f"raw{index}" for index in range(len(channels))]
    analog["UNITS"]["value"] = [unit] * len(channels) if isinstance(unit, str) else unit
    file["data"]["points"] = np.ones((4, 0, len(F)))
    file["data"]["analogs"] = np.array([channels])
    platform["USED"]["value"], platform["TYPE"]["value"] = np.array([1]), np.array([platform_type])
    platform["CHANNEL"]["value"] = np.arange(1, len(channels) + 1)[:, None]
    if calibration is not None:
        file.add_parameter("FORCE_PLATFORM", "CAL_MATRIX", calibration[..., None])
    file.write("jump.c3d")
    if not point_rate:  # the first two rates in the file: the header's and POINT:RATE
        content = Path("jump.c3d").read_bytes()
        Path("jump.c3d").write_bytes(content.replace(np.float32(500).tobytes(), bytes(4), 2))
    return "jump.c3d"


OUTPUTS_BY_PLATFORM_TYPE = {
    **dict.fromkeys([1, 2, 4, 5], (SIDE, SIDE, F, SIDE, SIDE, SIDE)),
    **dict.fromkeys([3, 7], (*[SIDE] * 4, 0.1 * F, 0.2 * F, 0.3 * F, 0.4 * F)),
    6: [force for share in (0.1, 0.2, 0.3, 0.4) for force in (SIDE, SIDE, share * F)],
}


@pytest.mark.parametrize("platform_type", [1, 2, 3, 4, 6, 7])
@pytest.mark.parametrize(("unit", "newtons"), [("N", 1), ("lbf", 4.44822), ("kN", 1e3), ("V", 1)])
def test_c3d_platform_without_a_calibration_matrix(platform_type, unit, newtons):
    channels = np.divide(OUTPUTS_BY_PLATFORM_TYPE[platform_type], newtons)
    assert_reads(write_c3d(platform_type, channels, unit))


@pytest.mark.parametrize(("platform_type", "channel_count"), [(4, 6), (5, 8), (6, 12), (7, 8)])
def test_c3d_calibration_matrix_is_applied(platform_type, channel_count):
    outputs = OUTPUTS_BY_PLATFORM_TYPE[platform_type]
    calibration = np.random.default_rng(0).normal(0, 100, (len(outputs), channel_count))
    voltages = np.linalg.pinv(calibration) @ outputs
    assert_reads(write_c3d(platform_type, voltages, "V", calibration))


@pytest.mark.parametrize(("platform_type", "channel_count"), [(5, 8), (6, 12), (21, 6)])
def test_c3d_channels_are_read_if_the_platform_cannot_be_computed(platform_type, channel_count):
    spare_count = channel_count - 3
    labels = ["Fx", "Fy", "Fz", *(f"Spare{index}" for index in range(spare_count))]
    units = ["N"] * 3 + ["Nmm"] * spare_count
    path = write_c3d(platform_type, [SIDE, SIDE, F, *[F] * spare_count], units, labels=labels)
    assert_reads(path)
    assert_reads(path, columns=["Fz"])


def test_c3d_rate_is_the_analog_rate_if_the_marker_rate_is_zero():
    path = write_c3d(2, OUTPUTS_BY_PLATFORM_TYPE[2], point_rate=0)
    assert ezc3d.c3d(path)["header"]["analogs"]["frame_rate"] == 0
    assert_reads(path)
    with pytest.raises(InputError, match="says 500 Hz, not 1000"):
        read(path, 1000)


def test_the_command_shows_what_was_read(jump_run, command):
    folder = shutil.copytree(jump_run.folder, "run")
    twice = np.tile(F, 2)
    arguments = ["plot", folder, "--recording", save("Raw,Smooth", twice, twice), "--rate", 500]
    arguments += ["--columns", "smooth", "--pick", 2]
    printed = " ".join(command(*arguments).split())
    assert all(
        words in printed for words in ("columns Smooth", "jump 2 of 2", "rate 500 Hz", " kg")
    )
    result = json.loads(command(*arguments, "--json"))
    assert result["recording"]["jump_height"] == pytest.approx(JUMP.apex, abs=0.005)
    assert Path(result["plot"]).exists()
    page = Path(folder, "report.html").read_text().partition("Beside the recording")[2]
    assert f">{result['recording']['jump_height']:.4g}<" in page
