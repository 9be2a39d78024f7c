"""The HTTP application."""

from importlib import import_module
from importlib.metadata import version
from pkgutil import iter_modules

from fastapi import FastAPI

from errata.server import routes
from errata.server.guard import Guard
from errata.server.problems import DOCUMENTED, explain_errors
from errata.server.services import Services


def create_app(services: Services) -> FastAPI:
    app = FastAPI(
        title="Errata",
        summary="The audit trail and correction loop for AI agents.",
        version=version("agent-errata"),
        responses=DOCUMENTED,
        generate_unique_id_function=lambda route: route.name,
        docs_url=None,  # both pages load their scripts from another site
        redoc_url=None,
    )
    app.state.services = services
    app.add_middleware(Guard, services.home.settings.server, services.request_observers)
    explain_errors(app)
    found = [module.name for module in iter_modules(routes.__path__, f"{routes.__name__}.")]
    for module in map(import_module, [*found, "errata.server.console.routes"]):
        if services.is_home or not getattr(module, "NEEDS_HOME", False):
            app.include_router(module.router)
            if install := getattr(module, "install", None):
                install(app, services)
    return app
