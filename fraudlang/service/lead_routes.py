"""What a lead does: rules, thresholds, models and the team."""

from fastapi import APIRouter

from fraudlang.service import rule_routes

router = APIRouter()
router.include_router(rule_routes.router)
