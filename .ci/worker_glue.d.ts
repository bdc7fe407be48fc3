// What relay/build.rs generates as worker_glue.js.

declare const BUILD: string;

declare function newBindings(): {
  (options: { module_or_path: WebAssembly.Module }): Promise<unknown>;
  start(): Promise<void>;
  retire(): void;
  on_event(name: string, args: unknown[]): void;
};
