"""Asks Git which commit a revision names, and explains it when there is none."""

import os

from huoban_lsp.findings import Refusal
from huoban_lsp.i18n import _, sentences
from huoban_lsp.wording import code
from huoban_lsp.workspace.git_program import Git, GitFailure


def find_commit(git: Git, revision: str) -> str:
    """The id of the commit to compare the working tree with. For `A...B` it is the merge base."""
    try:
        return _find(git, revision)
    except _NotFound as error:
        # If Git will not work in this repository at all, this fails with its reason.
        is_shallow = git.run("rev-parse", "--is-shallow-repository").strip() == b"true"
        advice = _(
            "This is a shallow clone: fetch more of its history, as with `git fetch --unshallow`, "
            "or `fetch-depth: 0` in GitHub Actions."
        )
        raise Refusal(sentences(*error.args, *([advice] if is_shallow else []))) from error


class _NotFound(Exception):
    """Its arguments are sentences."""


def _find(git: Git, revision: str) -> str:
    # Two dots may also be part of a search, as in `:/fix..` or `HEAD^{/fix..}`.
    if ".." not in revision or revision.startswith(":/") or "^{/" in revision:
        return _commit(git, revision)
    left, dots, right = revision.partition("..." if "..." in revision else "..")
    left, right = left or "HEAD", right or "HEAD"
    ends = _commit(git, left), _commit(git, right)
    if dots == "..":
        message = _(
            "The later side is always the working tree. Give {one} to compare with that "
            "revision, or {base} to compare with the merge base."
        )
        raise Refusal(message.format(one=code(left), base=code(f"{left}...{right}")))
    if ends[1] != _commit(git, "HEAD"):
        message = _("The later side is always the working tree, so check out {revision} first.")
        raise Refusal(message.format(revision=code(right)))
    try:
        return git.run("merge-base", *ends).decode().strip()
    except GitFailure as failure:
        message = _("{one} and {other} have no commit in common.")
        message = message.format(one=code(left), other=code(right))
        raise _NotFound(failure.reason or message) from failure


def _commit(git: Git, name: str) -> str:
    unknown = _("Git knows no revision {revision}.").format(revision=code(name))
    if any(end in name for end in "\0\r\n"):
        raise _NotFound(unknown)
    # On standard input, a name that starts with `-` cannot be taken for an option.
    request = name if name.startswith(":/") else name + "^{commit}"
    if commit := git.read_object(request, "commit"):
        return commit.id
    try:
        reply = git.run("cat-file", "--batch-check", input=os.fsencode(request) + b"\n")
    except GitFailure as failure:
        reason = _("Git says: {reason}").format(reason=failure.reason.removeprefix("fatal: "))
        raise _NotFound(unknown, reason) from failure
    if reply.rstrip().endswith(b" ambiguous"):
        message = _("{revision} is the start of more than one commit's id.")
        raise Refusal(message.format(revision=code(name)))
    if name == "HEAD":
        raise Refusal(_("This branch has no commit yet, so there is nothing to compare with."))
    raise _NotFound(unknown)
