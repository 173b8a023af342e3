"""The queue: claims, verdicts and spot checks."""

from fastapi import APIRouter

router = APIRouter()
