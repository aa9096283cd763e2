"""Access lists that admit this user and nobody else."""

import _winapi
import ctypes
import functools
import sys
from ctypes.wintypes import BOOL, DWORD, HANDLE, LPCWSTR, LPVOID, LPWSTR

from ctxdeck.engine.system.windows import api

assert sys.platform == "win32"

_TOKEN_QUERY, _TOKEN_USER = 8, 1
_OWNER, _PROTECTED_ACCESS_LIST = 1, 0x80000004
# Administrators own what an elevated program creates, and Everyone owns all on a disk without access lists.
_HARMLESS_OWNERS = ("S-1-5-32-544", "S-1-5-18", "S-1-1-0")
_BUFFER_BYTES = 512

_advapi = functools.partial(api.function, "advapi32")
_open_token = _advapi("OpenProcessToken", BOOL, HANDLE, DWORD, LPVOID)
_read_token = _advapi("GetTokenInformation", BOOL, HANDLE, DWORD, LPVOID, DWORD, LPVOID)
_sid_to_text = _advapi("ConvertSidToStringSidW", BOOL, LPVOID, LPVOID)
_parse = _advapi("ConvertStringSecurityDescriptorToSecurityDescriptorW", BOOL, LPCWSTR, DWORD, LPVOID, LPVOID)
_get_security = _advapi("GetFileSecurityW", BOOL, LPCWSTR, DWORD, LPVOID, DWORD, LPVOID)
_set_security = _advapi("SetFileSecurityW", BOOL, LPCWSTR, DWORD, LPVOID)
_get_owner = _advapi("GetSecurityDescriptorOwner", BOOL, LPVOID, LPVOID, LPVOID)
_local_free = ctypes.WinDLL("kernel32").LocalFree


class _Attributes(ctypes.Structure):
    _fields_ = (("size", DWORD), ("descriptor", LPVOID), ("inherited", BOOL))


def owner_only() -> int:
    """The address of the security attributes for a new pipe, event or folder."""
    return ctypes.addressof(_attributes())


def restrict_to_owner(folder: str) -> None:
    _set_security(api.long_path(folder), _PROTECTED_ACCESS_LIST, _attributes().descriptor)


def is_ours(folder: str) -> bool:
    descriptor, owner = ctypes.create_string_buffer(_BUFFER_BYTES), LPVOID()
    _get_security(api.long_path(folder), _OWNER, descriptor, _BUFFER_BYTES, ctypes.byref(DWORD()))
    _get_owner(descriptor, ctypes.byref(owner), ctypes.byref(BOOL()))
    return not owner or _as_text(owner) in (_user(), *_HARMLESS_OWNERS)


@functools.cache
def _user() -> str:
    token, user = HANDLE(), ctypes.create_string_buffer(_BUFFER_BYTES)
    _open_token(_winapi.GetCurrentProcess(), _TOKEN_QUERY, ctypes.byref(token))
    try:
        _read_token(token, _TOKEN_USER, user, _BUFFER_BYTES, ctypes.byref(DWORD()))
    finally:
        api.close_handle(token)
    return _as_text(LPVOID.from_buffer(user))


@functools.cache
def _attributes() -> _Attributes:
    descriptor = LPVOID()
    # Nothing from the parent; full access for the user, passed on to all that a folder will hold.
    _parse(f"D:P(A;OICI;FA;;;{_user()})", 1, ctypes.byref(descriptor), None)
    return _Attributes(ctypes.sizeof(_Attributes), descriptor, False)


def _as_text(sid: LPVOID) -> str:
    text = LPWSTR()
    _sid_to_text(sid, ctypes.byref(text))
    try:
        return text.value or ""
    finally:
        _local_free(text)
