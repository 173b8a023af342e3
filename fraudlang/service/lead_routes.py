"""What a lead does: rules, thresholds, models and the team."""

from fastapi import APIRouter

from fraudlang.service import model_routes, rule_routes, team_routes

router = APIRouter()
for routes in (rule_routes, model_routes, team_routes):
    router.include_router(routes.router)
