#!/usr/bin/env bash
# try_install.sh URL: install a wheel or a git URL outside the checkout, and give it and each extra its job.
set -euo pipefail
constraints=$(realpath "$(dirname "$0")/../constraints.txt")
folder=$(mktemp -d)
trap 'kill -KILL $(jobs -p) 2>/dev/null || true; rm -rf "$folder"' EXIT
python3 -m venv "$folder/venv"
cd "$folder"
PATH=$folder/venv/bin:$PATH

install() { pip install -q -c "$constraints" "tfidf-cli$1 @ $url"; }
free_port() { python -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])'; }
url=$1

install ""
news=$(python -c 'import tfidf_cli; print(tfidf_cli.__path__[0])')/demo
tfidf train "$news/train.csv" -o model.npz
tfidf evaluate "$news/test.csv" --model model.npz --html report.html --plots figures --fail-under accuracy=0.7

install "[serve]"
port=$(free_port)
tfidf serve --model model.npz --port "$port" &
curl -sS --fail --retry 30 --retry-connrefused --retry-delay 1 -H 'Content-Type: application/json' \
  -d '{"text": "Oil prices climb"}' "127.0.0.1:$port/predict" | grep Business

install "[cluster]"
port=$(free_port)
dask scheduler --host 127.0.0.1 --port "$port" --no-dashboard --dashboard-address 127.0.0.1:0 2>scheduler.log &
dask worker "127.0.0.1:$port" --host 127.0.0.1 --no-nanny --no-dashboard --dashboard-address 127.0.0.1:0 2>worker.log &
python -c "import distributed; distributed.Client('127.0.0.1:$port', timeout=60).wait_for_workers(1, timeout=60)"
tfidf train "$news/train.csv" --scheduler "127.0.0.1:$port" -o cluster.npz --fail-under held_out.accuracy=0.7

if python -c 'import sys; sys.exit(sys.version_info >= (3, 15))'; then  # ONNX Runtime has no build for 3.15 yet
  install "[encoder]"
  tfidf train "$news/train.csv" --encoder Xenova/all-MiniLM-L6-v2 -o encoder.npz --fail-under held_out.accuracy=0.9
fi
