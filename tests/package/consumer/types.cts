import { createClient } from "indoubt";
import { succeeded } from "indoubt/testing";

export const kinds: string[] = [succeeded(createClient()).kind];
