#!/bin/sh
# Makes .venv with Python 3.15. Where the system's is older, uv supplies one.
set -eu
python=$1
recent='import sys; sys.exit(sys.version_info < (3, 15))'

if ! .venv/bin/python -c "$recent" 2>/dev/null; then
    if "$python" -c "$recent"; then
        "$python" -m venv --clear .venv
    else
        tools=$(mktemp -d)
        trap 'rm -rf "$tools"' EXIT
        "$python" -m venv "$tools"
        "$tools/bin/python" -m pip install --quiet uv
        "$tools/bin/uv" venv --clear --seed --python 3.15 .venv
    fi
fi

# On Linux the usual PyTorch brings 4 GB of CUDA, which is of no use without NVIDIA's driver.
if [ "$(uname)" = Linux ] && ! .venv/bin/python -c 'import ctypes; ctypes.CDLL("libcuda.so.1")' 2>/dev/null \
    && ! .venv/bin/python -m pip show --quiet torch 2>/dev/null; then
    .venv/bin/python -m pip install --quiet uv
    UV_HTTP_RETRIES=0 UV_HTTP_TIMEOUT=15 .venv/bin/uv pip install --quiet --python .venv --torch-backend=cpu torch torchvision \
        || echo "The CPU build of PyTorch cannot be reached, so the usual one follows."
fi
