// The parts of the API's answers that the console uses. /openapi.json describes them in full.

/** @typedef {{code: string, sentence: string, until?: string, behind?: string}} WaitingFor */
/** @typedef {{queue?: string, mailbox?: string, ttl?: string}} Target */
/** @typedef {{schedule?: string, step?: string}} Source */
/** @typedef {{arrived: number, started: number, succeeded: number, failed: number}} Flow */
/** @typedef {Flow & {at: string, waiting: number, active: number, mean_wait: ?number, oldest_wait: ?number}} Sample */
/** @typedef {{as_of: string, samples: Sample[]}} Samples */

/** @typedef {{kind: string, text: string, within?: string, id?: string, state?: string, count?: number}} Found */

/**
 * @typedef {{namespace: string, token: ?string, user: ?string, grants: string[], expires_at: ?string,
 *   as_of: string}} Identity
 * @typedef {{name: string, counts: Record<string, number>, condition?: string, waiting_since?: string,
 *   waiting_for?: WaitingFor, concerns: {code: string, sentence: string}[], recent?: Flow, trend?: number[]}} Standing
 * @typedef {{id: string, state: string, version: string, queue: string, attempt: number, due_at: string,
 *   started_at?: string, ended_at?: string, priority?: number, group?: string, key?: string, order_key?: string,
 *   timeout?: string, max_attempts?: number, user?: string, source?: Source, ahead: ?number, estimated_start: ?string,
 *   waiting_for?: WaitingFor, progress?: unknown, errors?: {attempt: number, at: string, error: string}[]}} Job
 * @typedef {{id: string, state: string, mailbox: string, key?: string, deliveries: number, sent_at: string,
 *   expires_at?: string, ended_at?: string, user?: string, source?: Source, waiting_for?: WaitingFor,
 *   error?: string}} Message
 * @typedef {{id: string, state: string, pool: string, user: ?string, key: ?string, labels: Record<string, string>,
 *   count: number, priority: number, ahead: ?number, estimated_start: ?string, waiting_for: ?WaitingFor,
 *   resources: {name: string}[], fence: ?number, confirm_by: ?string, ends_at: ?string, joined_at: string,
 *   started_at: ?string, ended_at: ?string, reason: ?string}} Ticket
 * @typedef {{name: string, state: string, enabled: boolean, removed: boolean, labels: Record<string, string>,
 *   ticket?: string, job?: string, link?: string}} Resource
 * @typedef {{ticket: string, user?: string, started_at: string, ended_at?: string, reason?: string}} Visit
 * @typedef {{name: string, holds: Visit[], is_partial: boolean}} ResourceUsage
 * @typedef {{name: string, state: string, due_at: string, fired_at: ?string, job?: string, message?: string,
 *   target?: Target}} Step
 * @typedef {{name: string, state: string, revision: ?number, phase: ?string, next_at: ?string, ended_at?: string,
 *   target?: Target, every?: string, cron?: string, time_zone?: string, missed?: string, runs?: number,
 *   skipped?: number, steps: Step[], warning?: string}} Schedule
 * @typedef {{id: string, user: string, grants: string[], created_at: string, expires_at: ?string,
 *   issued_by: ?string}} Token
 * @typedef {{id: string, state: string, name: string, size: number, group: string, owner?: string, user?: string,
 *   key?: string, attempt: number, ahead: ?number, estimated_start: ?string, format?: string, pages: ?number,
 *   pages_ready: number, error: ?{code: string, detail: string}, uploaded_at: string, ended_at?: string,
 *   may_download: boolean, waiting_for?: WaitingFor}} Upload
 */

export {};
