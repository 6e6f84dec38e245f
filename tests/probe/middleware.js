// Other people's middleware, each with its default options and its in-memory store.
import { Idempotency, IdempotencyErrorCodes } from "@node-idempotency/core";
import { MemoryStorageAdapter } from "@node-idempotency/storage-adapter-memory";
import { getSharedIdempotencyService, idempotency } from "express-idempotency";

// The library leaves the statuses to its caller. These are the Idempotency-Key draft's.
const STATUSES = {
  [IdempotencyErrorCodes.REQUEST_IN_PROGRESS]: 409,
  [IdempotencyErrorCodes.IDEMPOTENCY_FINGERPRINT_MISSMATCH]: 422,
};

function expressIdempotency(charge, { checksForHit }) {
  const handler = async (request, response) => {
    if (checksForHit && getSharedIdempotencyService().isHit(request)) return;
    const made = await charge(request);
    if (!response.headersSent) response.status(201).json(made);
  };
  return { write: [idempotency(), handler] };
}

export const middleware = {
  "express-idempotency": (charge) => expressIdempotency(charge, { checksForHit: true }),

  // Its README tells each handler to ask isHit, and this one does not.
  "express-idempotency-unchecked": (charge) => expressIdempotency(charge, { checksForHit: false }),

  "node-idempotency": (charge) => {
    const guard = new Idempotency(new MemoryStorageAdapter());
    const write = async (request, response) => {
      const { method, headers, body, path } = request;
      const asked = { method, headers, body, path };
      try {
        let stored = await guard.onRequest(asked);
        if (!stored) {
          stored = { body: await charge(request), additional: { status: 201 } };
          await guard.onResponse(asked, stored);
        }
        response.status(stored.additional.status).json(stored.body);
      } catch (error) {
        response.status(STATUSES[error.code] ?? 500).json({ code: error.code });
      }
    };
    return { write };
  },
};
