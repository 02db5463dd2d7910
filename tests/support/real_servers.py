"""llama-server and Ollama on loopback, serving a real small model."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager

from huggingface_hub import snapshot_download

from .processes import serving

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def model_folder():
    return snapshot_download(MODEL, allow_patterns=["*.json", "*.safetensors", "*.txt"])


def converted(shared, scratch):
    gguf = scratch / "model.gguf"
    subprocess.run([sys.executable, shared / "tools/to_gguf.py", model_folder(), gguf, "Q8_0"], check=True)
    return gguf


def llama_server(gguf, *flags):
    command = ["llama-server", "-m", gguf, "--host", "127.0.0.1", "-c", "12288", "-np", "4", *flags]
    return serving(lambda port: [*command, "--port", str(port)], "/health")


@contextmanager
def ollama(scratch, context):
    """Serves the model as `smol`."""

    def env(port):
        own = {
            "HOME": scratch,
            "OLLAMA_HOST": f"127.0.0.1:{port}",
            "OLLAMA_CONTEXT_LENGTH": context,
            "OLLAMA_NO_CLOUD": 1,
        }
        return os.environ | {name: str(value) for name, value in own.items()}

    # Ollama refuses the links of the hub's cache.
    shutil.copytree(model_folder(), scratch / "smol", ignore=shutil.ignore_patterns("onnx", "runs"))
    (scratch / "Modelfile").write_text("FROM ./smol\n")
    with serving(lambda port: ["ollama", "serve"], "/api/version", env) as address:
        port = address.rpartition(":")[2]
        subprocess.run(["ollama", "create", "smol"], cwd=scratch, env=env(port), check=True, capture_output=True)
        yield address
