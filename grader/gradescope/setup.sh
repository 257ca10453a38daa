#!/usr/bin/env bash
# Gradescope runs this once, as root, to build the image. It installs Python and packages in the directory `runtime`.
set -euo pipefail
umask 022
source=$(cd "$(dirname "$0")" && pwd)
runtime=${source%/source}/runtime
cd "$source"

python3 -m pip --version || { apt-get update && apt-get install -y python3-pip; }
python3 -m pip install --quiet --upgrade --target "$runtime/uv" uv

# Student code must be able to read its Python, so uv looks in the system directories only before it downloads one.
uv() {
  PATH=/usr/local/bin:/usr/bin:/bin UV_PYTHON_INSTALL_DIR=$runtime/python "$runtime/uv/bin/uv" --no-cache "$@"
}
unset VIRTUAL_ENV CONDA_PREFIX
uv venv --clear --no-project --python "$(cat python.txt)" "$runtime/venv"
uv pip install --python "$runtime/venv" --requirement requirements.txt

# Mendlab, and what only the suites import, stay in `source`, which student code cannot enter.
uv pip install --python "$runtime/venv" --requirement suite-requirements.txt --target site-packages
packages=("$runtime"/venv/lib/python*/site-packages)
echo "$source/site-packages" > "${packages[0]}/mendlab.pth"

bash run_autograder --trial
