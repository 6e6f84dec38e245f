"""asgi-idempotency-header, set up as its README says. The routes are those of serve.js."""

import asyncio
import os
import socket
import sys
import threading

import uvicorn
from fastapi import FastAPI, Request
from idempotency_header_middleware import IdempotencyHeaderMiddleware
from idempotency_header_middleware.backends import MemoryBackend

app = FastAPI()
app.add_middleware(IdempotencyHeaderMiddleware, backend=MemoryBackend())
ran = []
running = set()


@app.post("/charges", status_code=201)
async def charge(request: Request):
    running.add(asyncio.current_task())
    try:
        await asyncio.sleep(0.1)
        ran.append(request.headers["idempotency-key"])
        return {"id": len(ran)}
    finally:
        running.discard(asyncio.current_task())


@app.get("/charges")
async def count():
    while running:
        await asyncio.sleep(0.01)
    return {"total": len(ran)}


@app.get("/truth")
async def truth():
    return {"ran": ran}


def exit_with_the_test():
    sys.stdin.read()
    os._exit(0)


threading.Thread(target=exit_with_the_test, daemon=True).start()
listener = socket.create_server(("127.0.0.1", 0))
print(listener.getsockname()[1], flush=True)
uvicorn.Server(uvicorn.Config(app, log_level="warning")).run(sockets=[listener])
