// How `prism lens build` has jco bundle a lens. The bundler finds "prism-lens" by tsconfig.json.

export default {
  external: [/^prism:lens\//],
  tsconfig: "../tsconfig.json",
};
