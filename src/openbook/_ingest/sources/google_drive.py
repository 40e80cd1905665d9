"""A folder of Google Drive or a shared drive, with its sharing, through the changes feed."""

import json
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

from openbook._errors import OpenbookError, require
from openbook._ingest.sources.credentials import RenewedToken, bearer
from openbook._ingest.sources.drive_tree import DriveTree, Grant, Node
from openbook._ingest.sources.http import Authorization, Http
from openbook._ingest.sources.items import Item, moment
from openbook._ingest.sources.options import Options

SCOPE = "https://www.googleapis.com/auth/drive.readonly"
ASSERTION_SECONDS = 3600  # The longest that Google accepts.
_ALL_DRIVES = {"supportsAllDrives": "true"}
_LISTING = {**_ALL_DRIVES, "includeItemsFromAllDrives": "true", "pageSize": 1000}
_FILE = "id,name,mimeType,parents,trashed,md5Checksum,size,modifiedTime,webViewLink"
_PERMISSION = "type,role,emailAddress,domain,allowFileDiscovery,expirationTime,deleted,view"
_NATIVE = "application/vnd.google-apps."
_OFFICE = "application/vnd.openxmlformats-officedocument."
# Office's formats keep every sheet, slide number and table, which Google's text exports do not.
_EXPORTS = {
    _NATIVE + "document": (".docx", _OFFICE + "wordprocessingml.document"),
    _NATIVE + "spreadsheet": (".xlsx", _OFFICE + "spreadsheetml.sheet"),
    _NATIVE + "presentation": (".pptx", _OFFICE + "presentationml.presentation"),
}


class GoogleDrive:
    def __init__(self, options: Options) -> None:
        address = options.url(default="https://www.googleapis.com/drive/v3")
        self._folder = options.text("folder")
        if "/" in self._folder:
            raise options.wrong("`folder` must be an id: the last part of the folder's or shared drive's address.")
        self._permissions = options.flag("permissions", True)
        self._http = Http(address, authorization=bearer(options) or _service_account(options))

    def list(self, state: dict[str, Any]) -> Iterator[Item]:
        root = self._http.get(f"/files/{quote(self._folder)}", {**_ALL_DRIVES, "fields": "id,driveId,trashed"})
        if root.get("trashed"):
            raise OpenbookError("The source's folder is in the bin. Restore it.", code="source_missing")
        drive = {"driveId": root["driveId"]} if root.get("driveId") else {}  # A shared drive has its own log.
        tree = DriveTree(state)
        token = state.get("token") if state.get("drive") == drive else None
        if token:
            try:
                token = self._follow(token, drive, tree)
            except OpenbookError as error:
                if error.code not in ("source_missing", "bad_response"):
                    raise
                token = None  # The feed no longer knows our place.
        state.update(token=token or self._list_afresh(drive, tree), drive=drive)
        yield from tree.items(root["id"], self._download, self._grants if self._permissions else None)

    def _list_afresh(self, drive: Mapping[str, str], tree: DriveTree) -> str:
        tree.clear()
        # Taken first, so that what changes during the listing is in the next sync's feed.
        token = self._http.get("/changes/startPageToken", {**_ALL_DRIVES, **drive})["startPageToken"]
        params = {**_LISTING, **drive, "corpora": "drive" if drive else "user", "q": "trashed = false"}
        for page in self._pages("/files", params, f"incompleteSearch,files({_FILE})"):
            if page.get("incompleteSearch"):
                raise OpenbookError("Google Drive gave only part of its files. Sync again.", code="source_unavailable")
            for file in page["files"]:
                tree.put(file["id"], _node(file))
        return str(token)

    def _follow(self, token: str, drive: Mapping[str, str], tree: DriveTree) -> str:
        params = {**_LISTING, **drive, "pageToken": token, "includeRemoved": "true"}
        for page in self._pages("/changes", params, f"newStartPageToken,changes(fileId,removed,file({_FILE}))"):
            for change in page["changes"]:
                if "fileId" not in change:  # About the shared drive itself.
                    continue
                # `removed` may also mean that this account lost access, and then the book should lose it too.
                if change.get("removed") or change["file"].get("trashed"):
                    tree.drop(change["fileId"])
                else:
                    tree.put(change["fileId"], _node(change["file"]))
        return str(page["newStartPageToken"])

    def _grants(self, id: str) -> Iterator[Grant]:
        params = {**_ALL_DRIVES, "pageSize": 100}
        for page in self._pages(f"/files/{id}/permissions", params, f"permissions({_PERMISSION})"):
            for permission in page["permissions"]:
                kind = permission["type"]
                if permission.get("deleted") or permission.get("view"):  # A view shows less than the file.
                    continue
                if kind in ("user", "group"):
                    yield Grant(
                        f"{kind}:{permission['emailAddress'].lower()}", moment(permission.get("expirationTime"))
                    )
                elif permission.get("allowFileDiscovery"):  # Without it, only those who hold the link.
                    yield Grant("everyone" if kind == "anyone" else f"domain:{permission['domain'].lower()}")

    def _download(self, id: str, node: Node) -> tuple[str, bytes]:
        if node["media_type"] in _EXPORTS:
            ending, media_type = _EXPORTS[node["media_type"]]
            name = node["name"] + ending
            return name, self._http.download(f"/files/{id}/export", name, {"mimeType": media_type})
        if node["media_type"].startswith(_NATIVE):
            kind = node["media_type"].removeprefix(_NATIVE)
            raise OpenbookError(f"A Google Drive {kind} has no text to export.", code="unsupported")
        return node["name"], self._http.download(f"/files/{id}", node["name"], {**_ALL_DRIVES, "alt": "media"})

    def _pages(self, path: str, params: Mapping[str, Any], fields: str) -> Iterator[Any]:
        def next_params(page: Any) -> dict[str, str] | None:
            return {"pageToken": page["nextPageToken"]} if page.get("nextPageToken") else None

        return self._http.pages_by_token(path, {**params, "fields": f"nextPageToken,{fields}"}, next_params=next_params)


def _service_account(options: Options) -> Authorization:
    file, subject = options.folder / Path(options.text("key_file")).expanduser(), options.optional("subject")
    jwt = require("jwt", extra="google")
    require("cryptography", extra="google")
    try:
        key = json.loads(file.read_bytes())
        claims = {"iss": key["client_email"], "scope": SCOPE, "aud": key["token_uri"]}
        claims |= {"sub": subject} if subject else {}
        private_key = jwt.get_algorithm_by_name("RS256").prepare_key(key["private_key"])
    except (OSError, ValueError, LookupError, TypeError, jwt.PyJWTError):
        raise options.wrong("`key_file` must be the path of a service account's JSON key.") from None

    def form() -> dict[str, str]:
        now = int(time.time())
        assertion = jwt.encode({**claims, "iat": now, "exp": now + ASSERTION_SECONDS}, private_key, algorithm="RS256")
        return {"grant_type": "urn:ietf:params:oauth:grant-type:jwt-bearer", "assertion": options.conceal(assertion)}

    return RenewedToken(options, options.web_address("key_file", key["token_uri"]), form)


def _node(file: Any) -> Node:
    return Node(
        name=file["name"],
        parent=(file.get("parents") or [None])[0],
        is_folder=file["mimeType"] == _NATIVE + "folder",
        media_type=file["mimeType"],
        version=file.get("md5Checksum") or file["modifiedTime"],
        size=int(file.get("size", 0)),
        modified=file["modifiedTime"],
        uri=file.get("webViewLink"),
    )
