import { Table } from "@mantine/core";
import type { Schemas } from "../api/client";
import { count } from "../lib/format";
import { Section } from "./blocks";

const WORDY = 28;

function cell(value: string | number | null) {
  if (typeof value === "number" && Math.abs(value) >= 10_000) return count(Math.round(value));
  if (typeof value !== "number" || Number.isInteger(value)) return value ?? "–";
  if (Math.abs(value) < 1e-4) return value.toExponential(1);
  return Math.abs(value) < 100 ? Number(value.toPrecision(3)) : Number(value.toFixed(1));
}

export function Listings({ tables }: { tables: Schemas["Listing"][] }) {
  return tables.map(({ title, caption, rows }, index) => (
    <Section key={index} title={title} hint={caption}>
      <DataTable name={title} rows={rows} />
    </Section>
  ));
}

/** Rows that share their keys. A wide or long table scrolls, by keyboard too. */
export function DataTable({ name, rows }: { name: string; rows: Schemas["Listing"]["rows"] }) {
  const headings = Object.keys(rows[0] ?? {});
  const style = (heading: string) => {
    if (rows.some((row) => typeof row[heading] === "number"))
      return { textAlign: "right" } as const;
    return rows.some((row) => String(row[heading]).length > WORDY)
      ? { minWidth: 170 }
      : { whiteSpace: "nowrap" };
  };
  return (
    <div role="region" aria-label={`Table: ${name}`} tabIndex={0} className="data-table">
      <Table fz="xs" stickyHeader horizontalSpacing={6} verticalSpacing={4} tabularNums>
        <Table.Thead>
          <Table.Tr>
            {headings.map((heading) => (
              <Table.Th key={heading} style={style(heading)}>
                {heading}
              </Table.Th>
            ))}
          </Table.Tr>
        </Table.Thead>
        <Table.Tbody>
          {rows.map((row, index) => (
            <Table.Tr key={index}>
              {headings.map((heading) => (
                <Table.Td key={heading} style={style(heading)}>
                  {cell(row[heading] ?? null)}
                </Table.Td>
              ))}
            </Table.Tr>
          ))}
        </Table.Tbody>
      </Table>
    </div>
  );
}
