"""The event with which a function URL invokes its function."""

from msgspec import json


def url_event(caller, method, path, body=None):
    return {
        "version": "2.0",
        "rawPath": path,
        "rawQueryString": "",
        "headers": {"content-type": "application/json"},
        "requestContext": {
            "stage": "$default",
            "http": {"method": method, "path": path},
            "authorizer": {"iam": {"userArn": caller}},
        },
        "body": json.encode(body).decode() if body is not None else "",
        "isBase64Encoded": False,
    }
