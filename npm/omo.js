#!/usr/bin/env node
// Starts this platform's omo binary, which does all the rest.
"use strict";

const { spawnSync } = require("node:child_process");
const { existsSync, readdirSync } = require("node:fs");
const { constants } = require("node:os");
const { join } = require("node:path");

/**
 * @param {string} problem
 * @returns {number} the exit code
 */
function fail(problem) {
  console.error(`error: ${problem}\nhint: build omo from a clone, with: cargo run --release -- install`);
  return 1;
}

/**
 * @param {string[]} words the command line
 * @returns {number} the exit code
 */
function launch(words) {
  const dist = join(__dirname, "dist");
  const platform = `${process.platform}-${process.arch}`;
  const binary = join(dist, platform, process.platform === "win32" ? "omo.exe" : "omo");
  if (!existsSync(binary)) {
    return fail(`this package has no omo binary for ${platform}, only for ${readdirSync(dist).join(", ")}`);
  }
  const { error, signal, status } = spawnSync(binary, words, { stdio: "inherit" });
  if (error) return fail(`${binary} does not run here: ${error.message}`);
  return signal ? 128 + constants.signals[signal] : (status ?? 1);
}

process.exitCode = launch(process.argv.slice(2));
