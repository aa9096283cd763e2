"""Passwords that a command takes under a short option or by position, where no name gives them away."""

import re
from collections.abc import Iterator

from ctxdeck.engine.workspace.secrets.literals import read_literal
from ctxdeck.engine.workspace.secrets.source import Finding, Source
from ctxdeck.engine.workspace.secrets.values import Strength, strength

MAX_PASSWORD_CHARS = 2000
COMMAND_CHARS = 300

_OPTIONS = (" -p", " -u", " -a", " -w", " --user ", " --user=")
_OPTION = re.compile(r" (?:--user[ =]|-\w)", re.IGNORECASE)
_TAKES_PASSWORD = {
    "-p": r"mysql\w*|mariadb[\w-]*|mongo\w*|sshpass|login|7za?|unrar|cqlsh|cypher-shell|useradd",
    "-P": r"sqlcmd|bcp|isql|zip|unzip|ipmitool|mosquitto_\w+",
    "-a": r"(?:redis|valkey)-(?:cli|benchmark)|http",
    "-w": r"ldap\w+|add-generic-password",
    "-u": r"curl|lftp",
    "-U": r"curl|smbclient",
}
_USER = re.compile(r"""["']?[^\s:%,"']{0,100}[:%,]""")
# Each pattern ends where the password starts.
_BY_POSITION = (
    (("identified ",), r"""IDENTIFIED (?:WITH \w+ )?BY |identified (?:with \w+ )?by (?=['"])"""),
    (
        ("password-stdin", "sudo -s", "--with-token"),
        r"(?:echo|printf)(?: -n)? (?=[^|]{1,300}+\|.{0,200}?(?:password-stdin|sudo -S|--with-token))",
    ),
    (("chpasswd",), r"""echo ["']?\w{1,40}:(?=[^|]{1,300}+\| ?(?:sudo )?chpasswd)"""),
    (("htpasswd -",), r"htpasswd -(?=\w{0,6}b)(?:\w{0,6}n\w{0,6}|\w{1,8} \S{1,200}) \S{1,80} "),
    (("community ",), r"(?:snmp-server |r[ow])community "),
    (("add_user ",), r"rabbitmqctl add_user \S{1,80} "),
    (("-securestring ",), r"(?i:ConvertTo-SecureString (?:-String )?)"),
)
CLUES = (*_OPTIONS, *(clue for clues, _ in _BY_POSITION for clue in clues))


def find(source: Source) -> Iterator[Finding]:
    for at in _positions(source):
        literal = read_literal(source.text, at)
        if literal and strength(literal.value) >= (Strength.WORDS if literal.quoted else Strength.SIMPLE):
            literal = read_literal(source.text, at, limit=MAX_PASSWORD_CHARS) or literal
            yield Finding(literal.start, literal.end, "PASSWORD")


def _positions(source: Source) -> Iterator[int]:
    for at in source.places(_OPTIONS):
        if (option := _OPTION.match(source.text, at)) and (password := _after_option(option)):
            yield password
    for clues, pattern in _BY_POSITION:
        yield from (found.end() for found in source.matches(clues, pattern))


def _after_option(found: re.Match[str]) -> int | None:
    text, option = found.string, "-u" if "--" in found[0] else found[0].strip()
    command = re.split(
        r"(?<![\\\r])\r?\n|&&| \| ", text[max(0, found.start() - COMMAND_CHARS) : found.start()]
    )[-1]
    if option not in _TAKES_PASSWORD or not re.search(rf"\b(?:{_TAKES_PASSWORD[option]})\b", command):
        return None
    spaced = text.startswith(" ", found.end())
    if option.lower() == "-u" or command.endswith("http"):
        return user.end() if (user := _USER.match(text, found.end() + spaced)) else None
    # After a space, MySQL's `-p` is followed by the database, and Docker's by a port.
    return (
        None
        if spaced and re.search(r"mysql|mariadb|docker (?:run|create)", command)
        else found.end() + spaced
    )
