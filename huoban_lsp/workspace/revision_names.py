"""Asks Git which commits a revision or a range names, and explains it when there is none."""

import os

from huoban_lsp.findings import Refusal
from huoban_lsp.i18n import _, sentences
from huoban_lsp.wording import code
from huoban_lsp.workspace.git_program import Git, GitFailure


def find_commits(git: Git, revision: str) -> tuple[str, str | None]:
    """The ids of the earlier and the later commit. With no later one, it is the working tree.

    As in `git diff`, the earlier one of `A...B` is their merge base, and that of `A..B` is `A`.
    """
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


def _find(git: Git, revision: str) -> tuple[str, str | None]:
    # Two dots may also be part of a search, as in `:/fix..` or `HEAD^{/fix..}`.
    if ".." not in revision or revision.startswith(":/") or "^{/" in revision:
        return _commit(git, revision), None
    left, dots, right = revision.partition("..." if "..." in revision else "..")
    names = left or "HEAD", right or "HEAD"
    ends = [_commit(git, name) for name in names]
    try:
        earlier = ends[0] if dots == ".." else git.run("merge-base", *ends).decode().strip()
    except GitFailure as failure:
        message = _("{one} and {other} have no commit in common.")
        message = message.format(one=code(names[0]), other=code(names[1]))
        raise _NotFound(failure.reason or message) from failure
    return earlier, ends[1] if right else None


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
