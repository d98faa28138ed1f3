"""Node's `yaml` package, which upstream reads with, as a second reader and as a writer."""

import json
import math
import os
import subprocess

from huoban_lsp.syntax.parse import parse, split

PACKAGE = os.environ.get("HUOBAN_NODE_YAML")

_SCRIPT = """
const YAML = require(process.argv[1]);
const actions = {
  read(text) {
    try {
      const all = YAML.parseAllDocuments(text, { logLevel: "error" });
      if (all.errors?.length || all.some((document) => document.errors.length)) return null;
      return all.map((document) => document.toJS({ maxAliasCount: -1 }));
    } catch {
      return null;
    }
  },
  write: ([data, options]) => YAML.stringify(data, options),
};
const spell = (_key, value) =>
  typeof value === "number" && !Number.isFinite(value) ? { number: String(value) } : value;
const answer = (request) => {
  try {
    return JSON.stringify(actions[process.argv[2]](request), spell);
  } catch {
    return "null";
  }
};
const requests = JSON.parse(require("fs").readFileSync(0, "utf8"));
process.stdout.write("[" + requests.map(answer).join() + "]");
"""


def ask_node(action, requests):
    """`read` gives the documents of each text, or None for an error; `write` gives texts."""
    command = ["node", "-e", _SCRIPT, os.path.abspath(PACKAGE), action]
    done = subprocess.run(
        command, input=json.dumps(requests).encode(), capture_output=True, check=True
    )
    return json.loads(done.stdout, parse_int=float)


def trees_of(text):
    return [parse(text, span, is_json=False) for span in split(text, is_json=False)]


def our_reading(text):
    """Like Node's: the documents, or None for an error."""
    trees = trees_of(text)
    rules = {problem.rule for tree in trees for problem in tree.problems}
    return None if rules - {"unknown-tag", "merge-key"} else [tree.root.data for tree in trees]


def comparable(documents):
    """Without the empty documents, and with `true` told from 1."""
    if documents is None:
        return None
    return json.dumps([_numbers(data) for data in documents if data is not None], sort_keys=True)


def _numbers(data):
    if isinstance(data, dict):
        return {key: _numbers(value) for key, value in data.items()}
    if isinstance(data, list):
        return [_numbers(item) for item in data]
    if type(data) in (int, float):
        return data + 0.0 if math.isfinite(data) else {"number": json.dumps(data)}
    return data
