import subprocess
import sys

# In a process of its own, where no other test has loaded a kernel.
PROGRAM = """
import gc
from edge.capture import open_source
from edge.install import precompile
from edge.kernels.cache import KernelCache
from edge.pipeline.pipeline import Pipeline
from edge.settings.load import load_settings

def loaded():
    kernels = [one._dispatcher for one in gc.get_objects() if type(one) is KernelCache]
    return {(kernel.__name__, signature) for kernel in kernels for signature in kernel.signatures}

precompile.main()
before = loaded()
settings = load_settings(None, ["source.url=simulated", "source.width=160", "source.height=120"])
pipeline = Pipeline(settings)
for frame in open_source(settings.source, replay=True):
    pipeline.process(frame)
print(sorted(name for name, _ in loaded() - before))
"""


def test_no_kernel_is_left_to_compile_while_watching():
    assert subprocess.check_output([sys.executable, "-c", PROGRAM], text=True) == "[]\n"
