const required = require("indoubt");
const { indeterminate } = require("indoubt/testing");

import("indoubt").then((imported) => {
  const error = new required.IndeterminateError(indeterminate());
  console.log(
    error instanceof imported.IndeterminateError && required.createClient === imported.createClient,
  );
});
