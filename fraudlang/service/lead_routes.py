"""What a lead does: rules, thresholds, models and the team."""

from fastapi import APIRouter

router = APIRouter()
