"""Search, and the pages of records, accounts, campaigns and waves."""

from fastapi import APIRouter

router = APIRouter()
