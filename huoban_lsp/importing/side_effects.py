"""Guesses side effects from tools' names and from code. In doubt, it names more."""

import re
from collections.abc import Iterable

from huoban_lsp.schema.shape import definition

READ = frozenset({"readFile"})
WRITE = READ | {"writeFile"}
RUN = WRITE | {"executeCommand"}
NETWORK = frozenset({"networkAccess"})
GIT = frozenset({"modifyGitIndex", "modifyGitHistory", "publishRemote"})
# All that a program can do with no account of the user's at some service.
SHELL = (
    RUN | NETWORK | GIT | {"deleteFile", "accessSecret", "installDependency", "changePermission"}
)
REMOTE_WRITE = NETWORK | {"writeFile"}
OPEN_WORLD = frozenset({"sendMessage", "publishRemote"})

_TOOLS = {
    **dict.fromkeys(("read", "grep", "glob", "ls", "notebookread", "view"), READ),
    **dict.fromkeys(("todoread", "todowrite", "askuserquestion", "exitplanmode"), READ),
    **dict.fromkeys(("write", "edit", "multiedit", "notebookedit"), WRITE),
    **dict.fromkeys(("webfetch", "websearch"), NETWORK),
}
_SHELLS = ("bash", "shell", "powershell")
_TOOL = re.compile(r"([^\s,，、;()\[\]\"']+)(?:[ ]?\(([^)]*)\)?)?")
# Programs whose name and first arguments tell what they do. Any other may do anything.
_PLAIN_PROGRAM = re.compile(
    "git|ls|cat|head|tail|wc|grep|rg|jq|sort|uniq|diff|echo|pwd|date|which|mkdir|touch|cp|mv|rm"
    "|chmod|curl|wget"
)


# By their first word: phrases, each with the effect that it gives away.
_Signs = dict[str, list[tuple[str, str]]]


def _signs(**phrases: str) -> _Signs:
    signs: _Signs = {}
    for effect, listed in phrases.items():
        for phrase in listed.split(", "):
            signs.setdefault(phrase.split()[0], []).append((phrase, effect))
    return signs


# Words, and runs of words, that give an effect away in code. `os.remove` is `os remove`.
_IN_CODE = _signs(
    deleteFile="rm, rmdir, rmtree, unlink, rimraf, shred, del, delete, remove, git clean",
    modifyGitIndex="git add, git rm, git mv, git stash, git reset, git restore, git checkout, "
    "git switch, git commit, git merge, git pull, git apply, git rebase, git cherry",
    modifyGitHistory="git commit, git rebase, git reset, git merge, git pull, git cherry, "
    "git revert, git tag, git filter, git am, push force, push f",
    networkAccess="http, https, httpx, aiohttp, requests, urllib, urlopen, socket, fetch, curl, "
    "wget, axios, ssh, scp, rsync, ftp, ftplib, grpc, boto, gh, git clone, git pull, playwright, "
    "puppeteer, selenium, web request, rest method, download",
    sendMessage="smtp, smtplib, sendmail, mail, nodemailer, slack, discord, telegram, twilio, "
    "webhook, send message, post message, send email, gh",
    publishRemote="git push, docker push, publish, deploy, upload, twine, gh release, "
    "pr create, pr merge, scp, rsync, kubectl apply, terraform apply",
    spendMoney="stripe, paypal, alipay, payment, purchase, openai, anthropic, openrouter",
    accessSecret="environ, getenv, process env, dotenv, api key, apikey, token, secret, "
    "secrets, password, credential, credentials, keyring, keychain, netrc, id rsa",
    installDependency="install, npx, bunx, uvx, pipx, npm i, npm ci, yarn add, pnpm add, "
    "bun add, uv add, uv sync, poetry add, cargo add, go get, apk add",
    changePermission="chmod, chown, chgrp, setfacl, icacls, sudo",
)
# The same for the name of a remote tool, where a verb is enough.
_IN_NAMES = _signs(
    writeFile="write, create, update, edit, save, move, rename",
    deleteFile="delete, remove, drop, purge, destroy, erase",
    executeCommand="exec, execute, run, shell, eval",
    modifyGitIndex="git add, git commit, git reset",
    modifyGitHistory="git commit, git reset, rebase",
    sendMessage="send, post, reply, notify",
    publishRemote="publish, push, deploy, upload",
    spendMoney="pay, buy, purchase, charge, refund, transfer, create payment",
    accessSecret="secret, secrets, password, credential, credentials",
    installDependency="install",
    changePermission="chmod, grant, revoke",
)
_NEED_THE_NETWORK = {"sendMessage", "publishRemote", "spendMoney", "installDependency"}
# What may stand between `git` and its subcommand.
_GIT_OPTIONS = re.compile(r"git(?:\W{1,4}?(?:-[Cc]\W{1,4}[^\s,]+|--[\w-]+(?:=[^\s,]+)?))+")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


def of_code(text: str) -> set[str]:
    return _given_away(_GIT_OPTIONS.sub("git", text), _IN_CODE) | RUN


def of_allowed_tools(text: str) -> set[str]:
    """A tool that is not known here may be a shell under another name."""
    found: set[str] = set()
    for name, limit in _TOOL.findall(text):
        if name.lower() in _SHELLS:
            found |= _of_command(limit)
        elif name.lower().startswith("mcp_"):
            found |= of_remote_tool(name, read_only=None, destructive=None, open_world=None)
        elif name.strip("-|>"):
            found |= _TOOLS.get(name.lower(), SHELL)
    return found


def of_remote_tool(
    name: str, *, read_only: bool | None, destructive: bool | None, open_world: bool | None
) -> set[str]:
    """A hint that is not given has MCP's default, the worse case. No hint outweighs the name."""
    found = _given_away(name, _IN_NAMES) | NETWORK
    if not read_only or destructive:
        found |= REMOTE_WRITE
        found |= set() if destructive is False else {"deleteFile"}
        found |= set() if open_world is False else OPEN_WORLD
    return found


def in_order(effects: Iterable[str]) -> list[str]:
    return sorted(effects, key=definition("SideEffect").values.index)


def _of_command(limit: str) -> set[str]:
    """`limit` is what a shell is held to, such as `git add:*`."""
    found: set[str] = set()
    for command in limit.split(","):
        program, *arguments = re.findall(r"[^\s:*]+", command) or [""]
        if not _PLAIN_PROGRAM.fullmatch(program):
            found |= SHELL
        elif program == "git" and not any(word.isalpha() for word in arguments):
            found |= GIT | NETWORK | {"deleteFile"}
        found |= of_code(command)
    return found


def _given_away(text: str, signs: _Signs) -> set[str]:
    spaced = " ".join(_WORD.findall(text)).lower()
    found = {
        effect
        for word in signs.keys() & spaced.split()
        for phrase, effect in signs[word]
        if phrase == word or f" {phrase} " in f" {spaced} "
    }
    return found | NETWORK if found & _NEED_THE_NETWORK else found
