"""The library as the dynamic loader sees it, and programs that make no CUDA call."""

import re
import shutil
import sys
from dataclasses import replace

from guest import ROUNDS, SOURCES, Failed, Skipped, case, expect, expect_text

EXPORTS = sorted((SOURCES / "exports.txt").read_text().split())
DRIVER_SYMBOLS = [name for name in EXPORTS if re.match("cu[A-Z]", name)]
DRIVER_NAMES = sorted({re.sub("_.*", "", symbol) for symbol in DRIVER_SYMBOLS})
DRIVERS = ("current", "11.8", "12.0", "future")

# What each scenario must print at least, so that two runs cannot agree by both finding nothing.
ANSWERS = {
    "next": [
        "before constructors: first.so",
        "in a constructor: second.so",
        "after first.so: second.so",
        "after second.so: nothing",
    ],
    "unrelated": ["cuMemAlloc_v2: decoy.so", "cudnnCreate: decoy.so", "cuInit: missing"],
    "scope": ["opened: hidden.so", "from the program: nothing", "name from the plugin: decoy.so"],
    "errors": ["cuInit: found, no error", "cuInit: missing, undefined symbol: cuInit"],
    "plugin": ["from the program: missing", "from the plugin: found", "destructor: 0"],
    "first-call": ["cuInit: 0", "after the first call: nothing, no error"],
}


def need(command):
    if not shutil.which(command):
        raise Skipped(f"needs {command}")


def compare_answers(guest, program, scenario, **settings):
    output = guest.compare(program, scenario, **settings).stdout
    for answer in ANSWERS[scenario]:
        expect(answer in output, True, f"{answer!r} in {output!r}")


@case(*ANSWERS)
def loader_answers(guest, scenario):
    compare_answers(guest, "lookups", scenario)


@case("O0", "O2")
def loader_answers_at(guest, level):
    library = guest.programs / f"libgpushim-{level}.so"
    guest.need_simulator("needs the build folder")
    expect(library.exists(), True, f"{library} exists")
    for scenario in ANSWERS:
        compare_answers(replace(guest, library=library), "lookups", scenario)


@case("gcc", "clang")
def address_sanitizer(guest, compiler):
    """gcc links the sanitizer's runtime as a shared library, and clang into the program."""
    guest.need_simulator("needs the sources")
    need(compiler)
    program, folder = guest.folder / "sanitized", guest.programs
    compile_it = [compiler, "-D_GNU_SOURCE", "-fsanitize=address", SOURCES / "lookups.c"]
    link_it = ["-Wl,--no-as-needed", folder / "first.so", folder / "second.so", "-ldl"]
    search = ["-Wl,--disable-new-dtags", f"-Wl,-rpath,{folder}:{folder}/private"]
    built = guest.run([*compile_it, *link_it, *search, "-o", program], [])
    if built.status != 0 and "asan" in built.stderr:
        raise Skipped(f"needs {compiler}'s AddressSanitizer runtime")
    expect(built.status, 0, built.said())

    # Older runtimes cannot start where the kernel spreads mappings more widely than they expect.
    steady = ["setarch", "-R"] if guest.run(["setarch", "-R", "true"], []).status == 0 else []
    quiet = {"ASAN_OPTIONS": "detect_leaks=0"}
    for scenario in ("next", "unrelated", "errors", "first-call"):
        guest.compare(*steady, program, scenario, **quiet)
    guest.expect_whole_report(guest.compare(*steady, program, "use", "proc", **quiet))
    caught = guest.run([*steady, program, "overflow", "word"], [guest.library], **quiet)
    expect("heap-buffer-overflow" in caught.stderr, True, f"an overflow in {caught.said()}")


@case(*DRIVERS)
def dlsym_offers_what_the_driver_has(guest, driver):
    output = guest.on_driver(driver).compare("lookups", "offered", *DRIVER_SYMBOLS).stdout
    expect("cuMemAlloc_v2: found" in output, True, "cuMemAlloc_v2 is offered")
    expect(guest.files(), [], "files left by lookups alone")


@case()
def dlsym_offers_nothing_without_a_driver(guest):
    output = guest.compare("lookups", "not-offered", *DRIVER_SYMBOLS).stdout
    expect(output.count(": missing, undefined symbol"), len(DRIVER_SYMBOLS), "missing symbols")


@case(*DRIVERS)
def every_version_gets_its_own_abi(guest, driver):
    """A real driver may answer with a function that has no name, so there only results count."""
    command = ["lookups", "versions", "", *DRIVER_NAMES]
    bare, preloaded = (guest.on_driver(driver).run(command, way) for way in ([], [guest.library]))
    expect((bare.status, preloaded.status), (0, 0), "statuses")
    if guest.simulator:
        expect_text(preloaded.stdout, bare.stdout, "the answers")
        expect(" is cuLaunchKernel_ptsz" in bare.stdout, True, "a per-thread twin was found")
    else:
        expect_text(*(re.sub(" is .*", "", run.stdout) for run in (preloaded, bare)), "the results")
    expect(guest.files(), [], "files left by lookups alone")


@case("dlsym", "proc")
def a_driver_that_is_opened_privately_is_hooked(guest, route):
    guest.expect_whole_report(guest.compare("lookups", "use", route))
    expect(guest.report()["pool"]["hits"], ROUNDS - 1, "hits")


@case("shell", "compiler", "python")
def a_program_without_cuda_is_unchanged(guest, kind):
    python = "import ctypes, os, ssl; print(ctypes.CDLL(None).abs(-4), os.system('exit 2'))"
    compile_it = "echo 'int main(void) { return 3; }' | cc -x c -o a - && cksum a; ./a; s=$?; rm a"
    command = {
        "shell": ["sh", "-c", "echo one two | tr a-z A-Z; (cd /; ls /proc/self/fd); exit 3"],
        "compiler": ["sh", "-c", compile_it + "; exit $s"],
        "python": [sys.executable, "-c", python + "; os._exit(3)"],
    }[kind]
    need("cc" if kind == "compiler" else "sh")
    guest.compare(*command, status=3, GPUSHIM_SUMMARY="on", GPUSHIM_POOL="misspelt")
    expect(guest.files(), [], "files left behind")


def read_elf(guest, option):
    need("readelf")
    run = guest.run(["readelf", "--wide", option, guest.library], [])
    expect(run.status, 0, run.said())
    return run.stdout


@case()
def exports_are_pinned(guest):
    rows = [line.split() for line in read_elf(guest, "--dyn-syms").splitlines()]
    symbols = [row for row in rows if len(row) > 7 and row[4] in ("GLOBAL", "WEAK")]
    defined = sorted(row[7] for row in symbols if row[6] != "UND")
    expect_text("\n".join(defined), "\n".join(EXPORTS), "the list in exports.txt")


@case()
def only_libc_is_needed(guest):
    dynamic = read_elf(guest, "--dynamic")
    needed = re.findall(r"\(NEEDED\).*\[(.*)\]", dynamic)
    others = [name for name in needed if not re.match(r"lib(c|dl|pthread)\.so|ld-linux", name)]
    expect(("libc.so.6" in needed, others), (True, []), "libc, and other libraries")
    for unwanted in ("RPATH", "RUNPATH", "TEXTREL", "GLIBC_PRIVATE"):
        if unwanted in dynamic + read_elf(guest, "--version-info"):
            raise Failed(f"the library has {unwanted}")
