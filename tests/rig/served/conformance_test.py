"""Pydantic AI's own suite for workspace back ends, through 0.2.37's client, on the service at SANDBOXD_URL."""

import os

import pytest
from pydantic_ai.workspaces.conformance import WorkspaceBackendSuite
from pydantic_ai_backends.workspaces import SandboxdWorkspace


class TestService(WorkspaceBackendSuite):
    @pytest.fixture
    def anyio_backend(self):
        return "asyncio"

    @pytest.fixture
    async def workspaces(self):
        async with SandboxdWorkspace(
            service_url=os.environ["SANDBOXD_URL"], token=os.environ["SANDBOXD_TOKEN"]
        ) as made:
            yield made

    @pytest.fixture
    async def backend(self, workspaces):
        backend = workspaces.backend()
        yield backend
        if backend.ref:
            await workspaces.destroy(backend.ref)

    @pytest.fixture
    def fresh_backend(self, workspaces):
        return workspaces.backend

    @pytest.fixture
    def attach_backend(self, workspaces):
        return workspaces.backend

    @pytest.fixture
    def destroy_environment(self, workspaces):
        return lambda backend: workspaces.destroy(backend.ref)
