"""Argon2 passwords, and throttled checking of them."""

import threading
from contextlib import suppress
from datetime import timedelta
from functools import cache

import sqlalchemy as sa
from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from rangecast.errors import InputError
from rangecast.server.access import Access, Caller
from rangecast.server.accounts.credentials import digest, new_secret
from rangecast.server.accounts.tables import SignInAttempt, User
from rangecast.server.audit import service as audit
from rangecast.server.database import count, now, take_turn
from rangecast.server.problems import Refusal
from rangecast.server.site import Site

MIN_LENGTH = 12
WINDOW = timedelta(minutes=15)
# Failures allowed in the window. The name alone gets more, or anyone could lock its user out.
PER_NAME_AND_ADDRESS, PER_NAME, PER_ADDRESS = 5, 50, 50

_hasher = PasswordHasher()
# Each hash takes 64 MB.
_hashing = threading.Semaphore(2)


def hash_password(password: str) -> str:
    if len(password) < MIN_LENGTH or len(set(password)) < 5:
        raise InputError(f"A password needs at least {MIN_LENGTH} characters, not all alike.")
    with _hashing:
        return _hasher.hash(password)


@cache
def _decoy() -> str:
    return hash_password(new_secret())


def check_password(site: Site, username: str, password: str, address: str) -> User:
    same_name = SignInAttempt.username_hash == digest(username)
    same_address = SignInAttempt.address == address
    recent = sa.select(SignInAttempt).where(SignInAttempt.created_at > now() - WINDOW)
    with site.transaction() as db:
        take_turn(db)
        if (
            count(db, recent.where(same_name, same_address)) >= PER_NAME_AND_ADDRESS
            or count(db, recent.where(same_name)) >= PER_NAME
            or count(db, recent.where(same_address)) >= PER_ADDRESS
        ):
            raise Refusal(
                429,
                f"Too many failed attempts. Try again in {WINDOW.seconds // 60} minutes.",
                {"Retry-After": str(WINDOW.seconds)},
            )
        # Counted before it is checked, so that guesses sent at once count too.
        db.add(SignInAttempt(username_hash=digest(username), address=address))
        user = db.scalar(sa.select(User).where(User.username == username))

    # An unknown name takes as long as a wrong password.
    stored = (user.password_hash if user and not user.disabled else None) or _decoy()
    correct = False
    with suppress(VerificationError), _hashing:
        correct = _hasher.verify(stored, password)
    with site.transaction() as db:
        if user and correct:
            db.execute(sa.delete(SignInAttempt).where(same_name, same_address))
            return user
        if user:
            audit.record(db, Access(Caller("unknown", address)), "sign-in.fail", username, user.id)
    raise Refusal(401, "The name or the password is wrong.")
