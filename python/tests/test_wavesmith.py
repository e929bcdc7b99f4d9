"""The installed package, as its users call it: python -m unittest discover python/tests."""

import pickle
import subprocess
import sys
import threading
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import wavesmith

SAXPY = Path(__file__).resolve().parents[2] / "kernel.ir"


def command(*words):
    return subprocess.run([sys.executable, "-m", "wavesmith", *words], capture_output=True, check=False)


def saxpy(source, x, y, **options):
    wavesmith.run(source, np.float32(2), x, y, np.int32(8), grid=2, block=(4, 1), **options)


class Compile(unittest.TestCase):
    def test_every_form_of_source_gives_the_commands_bytes(self):
        expected = command("--gfx900", "-o", "-", SAXPY).stdout
        self.assertEqual(expected[:4], b"\x7fELF")
        for source in SAXPY, SAXPY.read_text(), SAXPY.read_bytes():
            self.assertEqual(bytes(wavesmith.compile(source, target="gfx900")), expected)

    def test_keywords_are_options(self):
        text = wavesmith.compile(SAXPY, "sm_90", opt_level=0, ptx_version="8.0", language="ir").text
        self.assertEqual(text, command("--sm_90", "-O0", "--ptx-version", "8.0", "-o", "-", SAXPY).stdout.decode())
        self.assertIn("// After select", wavesmith.compile(SAXPY, "gfx900", print_after=["select"]).log)
        self.assertIn("sm_90", wavesmith.targets())

    def test_options_that_were_used_before_keep_their_meaning(self):
        lists = [{"target": target, "opt_level": level} for target in wavesmith.targets() for level in (0, 1, 2)]
        first = [wavesmith.compile(SAXPY, emit="asm", **options).text for options in lists]
        again = [wavesmith.compile(SAXPY, emit="asm", **options).text for options in reversed(lists)]
        self.assertEqual(first, again[::-1])
        self.assertTrue(all(options["target"] in text for options, text in zip(lists, first, strict=True)))
        self.assertRaises(wavesmith.OptionError, wavesmith.compile, SAXPY, "gfx900", opt_level=True)
        wavesmith.compile(SAXPY, "gfx900", opt_level=np.int64(0), rocm_path=Path("caf\udce9"), remarks=False)

    def test_a_source_that_is_none_is_an_ordinary_python_error(self):
        self.assertRaisesRegex(FileNotFoundError, "missing.ir", wavesmith.compile, Path("missing.ir"), "gfx900")
        self.assertRaises(TypeError, wavesmith.compile, 5, "gfx900")

    def test_kernels_are_described(self):
        compiled = wavesmith.compile(SAXPY, "gfx900")
        (kernel,) = compiled.kernels
        self.assertEqual([argument["offset"] for argument in kernel["arguments"]], [0, 8, 16, 24])
        self.assertIn(f"{kernel['vgprs']} VGPRs", wavesmith.inspect(compiled))

    def test_errors_have_positions_and_survive_pickling(self):
        with self.assertRaises(wavesmith.CompileError) as caught:
            wavesmith.compile("kernel @k() {\n  %x = add i32 %y, 1\n  return\n}", "gfx900", name="k.ir")
        for error in caught.exception, pickle.loads(pickle.dumps(caught.exception)):
            self.assertEqual((error.file, error.line, error.column), ("k.ir", 2, 16))
            self.assertIn("%y", error.message)
        for wrong in {"target": "gfx9000"}, {"target": "gfx900", "colour": True}, {}:
            self.assertRaises(wavesmith.OptionError, wavesmith.compile, SAXPY, **wrong)
        self.assertEqual(command("--gfx900", "missing.ir").returncode, 1)

    def test_compile_can_be_sent_to_another_process(self):
        sent = pickle.loads(pickle.dumps(wavesmith.compile))
        self.assertEqual(sent(SAXPY, "gfx900").code, wavesmith.compile(SAXPY, "gfx900").code)

    def test_threads_get_the_same_bytes(self):
        with ThreadPoolExecutor(8) as pool:
            codes = set(pool.map(lambda _: wavesmith.compile(SAXPY, "gfx900").code, range(200)))
        self.assertEqual(len(codes), 1)

    def test_other_threads_run_during_a_compile(self):
        # Python itself never switches threads here, so the other one runs only if a call lets go of the GIL.
        self.addCleanup(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(1000)
        text, gate, ran = SAXPY.read_text(), threading.Lock(), []
        wavesmith.compile(text, "gfx900")
        gate.acquire()
        other = threading.Thread(target=lambda: ran.append(gate.acquire()))
        other.start()
        gate.release()
        for _ in range(100_000):
            if not ran:
                wavesmith.compile(text, "gfx900")
        self.assertTrue(ran)


class Run(unittest.TestCase):
    def test_arrays_are_updated_on_every_executor(self):
        compiled = [(wavesmith.compile(SAXPY, target), None) for target in ("gfx900", "sm_90")]
        for source, on in [(SAXPY, None), (SAXPY, "gfx900"), (SAXPY, "sm_90"), *compiled]:
            x, y = np.arange(8, dtype=np.float32), np.ones(16, np.float32)
            saxpy(source, x, y[::2], on=on)
            self.assertEqual((y[::2].tolist(), y[1::2].tolist()), ((2 * x + 1).tolist(), [1] * 8))

    def test_a_fault_leaves_the_arrays_alone(self):
        y = np.ones(7, np.float32)
        self.assertRaises(wavesmith.KernelFault, saxpy, SAXPY, np.ones(8, np.float32), y)
        self.assertEqual(y.tolist(), [1] * 7)

    def test_arguments_that_could_mislead_are_refused(self):
        x = np.ones(8, np.float32)
        self.assertRaises(TypeError, wavesmith.run, SAXPY, 2.0, x, x.copy(), 8, grid=1, block=8)
        self.assertRaises(TypeError, saxpy, SAXPY, x.astype(">f4"), x)
        self.assertRaisesRegex(ValueError, "overlaps", saxpy, SAXPY, x, x)
        self.assertRaisesRegex(ValueError, "read-only", saxpy, SAXPY, x, np.broadcast_to(np.float32(1), 8))
        self.assertRaises(wavesmith.CompileError, wavesmith.run, SAXPY, x, grid=1, block=8)

    def test_a_tensor_module_gives_its_results(self):
        text = """HloModule m
        ENTRY main {
          x = f32[2,3] parameter(0)
          y = f32[] parameter(1)
          b = f32[2,3] broadcast(y), dimensions={}
          p = f32[2,3] multiply(x, b)
          c = pred[2,3] compare(x, b), direction=GT
          ROOT t = (f32[2,3], pred[2,3]) tuple(p, c)
        }"""
        x, compiled = np.arange(6, dtype=np.float32).reshape(3, 2).T, wavesmith.compile(text, "gfx1100")
        self.assertIsNotNone(compiled.plan)
        self.assertIsNone(wavesmith.compile(SAXPY, "gfx1100").plan)
        for source in text, compiled:
            products, signs = wavesmith.run(source, x, np.float32(2))
            self.assertEqual((products.tolist(), signs.tolist()), ((2 * x).tolist(), (x > 2).tolist()))
        self.assertRaises(wavesmith.CompileError, wavesmith.run, text, x, 2.0)
