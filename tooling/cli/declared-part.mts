// Drops the arguments that a model made up, which the bridge would refuse.

interface Schema {
  type?: unknown;
  properties?: Record<string, Schema>;
  items?: Schema;
  anyOf?: readonly Schema[];
  oneOf?: readonly Schema[];
}

/** `value` fits one of `schemas`. Where there are alternatives, whatever one of them declares is kept. */
export function declaredPart(value: unknown, ...schemas: Schema[]): unknown {
  if (typeof value !== 'object' || value === null) return value;
  const shapes = schemas.flatMap(alternativesOf);
  if (Array.isArray(value)) {
    const items = shapes.flatMap((shape) => shape.items ?? []);
    return value.map((item) => declaredPart(item, ...items));
  }
  const declarations = shapes.map((shape) => shape.properties).filter((properties) => properties !== undefined);
  // An object with no declared properties is a map, whose keys are the caller's to choose.
  if (declarations.length === 0) return value;
  const kept: Record<string, unknown> = {};
  for (const [name, given] of Object.entries(value)) {
    const declared = declarations.filter((properties) => Object.hasOwn(properties, name));
    if (declared.length > 0) kept[name] = declaredPart(given, ...declared.map((properties) => properties[name]!));
  }
  return kept;
}

function alternativesOf(schema: Schema): Schema[] {
  return [schema, ...[...(schema.anyOf ?? []), ...(schema.oneOf ?? [])].flatMap(alternativesOf)];
}
