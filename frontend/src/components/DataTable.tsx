import { Button, Pagination, Table, TextInput, UnstyledButton } from "@mantine/core";
import { useElementSize, useMergedRef } from "@mantine/hooks";
import { modals } from "@mantine/modals";
import { useEffect, useMemo, useRef, useState } from "react";
import type { Schemas } from "../api/client";
import { count } from "../lib/format";
import { Section } from "./blocks";

const WORDY = 28;
const SHARES = ["Share of the map", "Share extrapolated"];
const PAGE = 250;

type Row = Schemas["Listing"]["rows"][number];

/** Ties rows to something else, such as a map, by the names in their first column. */
interface RowLink {
  chosen: string | null;
  choose: (name: string) => void;
}

interface Order {
  by: string;
  falling: boolean;
}

function cell(value: string | number | null, heading: string) {
  if (typeof value === "number" && SHARES.includes(heading))
    return value > 0 && value < 0.001 ? "<0.1%" : `${(100 * value).toFixed(1)}%`;
  const large = /km²|^95%/.test(heading) ? 100 : 10_000;
  if (typeof value === "number" && Math.abs(value) >= large) return count(Math.round(value));
  if (typeof value !== "number" || Number.isInteger(value)) return value ?? "–";
  if (Math.abs(value) < 1e-4) return value.toExponential(1);
  return Math.abs(value) < 100 ? Number(value.toPrecision(3)) : Number(value.toFixed(1));
}

const collator = new Intl.Collator(undefined, { numeric: true });
const nameOf = (row: Row) => String(Object.values(row)[0]);

/** Missing values come last either way. */
function sorted(rows: Row[], { by, falling }: Order) {
  return [...rows].sort(({ [by]: a = null }, { [by]: b = null }) => {
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    const numeric = typeof a === "number" && typeof b === "number";
    return (falling ? -1 : 1) * (numeric ? a - b : collator.compare(String(a), String(b)));
  });
}

interface ListingsProps {
  tables: Schemas["Listing"][];
  link?: RowLink & { table: string };
}

export function Listings({ tables, link }: ListingsProps) {
  // The linked table has a row for each feature. Others may name features too.
  const linked = (id: string) => id === link?.table || id.startsWith(`${link?.table}-`);
  return tables.map(({ id, title, caption, rows }, index) => (
    <Section key={index} title={title} hint={caption}>
      <DataTable name={title} rows={rows} link={linked(id) ? link : undefined} />
    </Section>
  ));
}

interface Props {
  name: string;
  rows: Row[];
  link?: RowLink;
  /** Whether it already has all the width there is. */
  widened?: boolean;
}

function widen({ name, rows }: Props) {
  modals.open({ title: name, size: 1100, children: <DataTable name={name} rows={rows} widened /> });
}

/** Rows that share their keys. A wide or long table scrolls, by keyboard too. */
export function DataTable({ name, rows, link, widened }: Props) {
  const [order, setOrder] = useState<Order | null>(null);
  const [sought, setSought] = useState("");
  const chosen = link?.chosen;
  const [turned, setTurned] = useState<{ page: number; chosen: typeof chosen } | null>(null);
  const region = useRef<HTMLDivElement>(null);
  const { ref: measureRoom, width: room } = useElementSize();
  const { ref: measureTable, width: needed } = useElementSize();
  const regionRef = useMergedRef(region, measureRoom);
  const columns = useMemo(
    () =>
      Object.keys(rows[0] ?? {}).map((heading, at) => {
        const numeric = rows.some((row) => typeof row[heading] === "number");
        const wordy = rows.some((row) => String(row[heading]).length > WORDY);
        // Text would otherwise run into the right-aligned number before it.
        const paddingLeft = at ? 10 : undefined;
        const text = { paddingLeft, ...(wordy ? { minWidth: 170 } : { whiteSpace: "nowrap" }) };
        return { heading, numeric, style: numeric ? ({ textAlign: "right" } as const) : text };
      }),
    [rows],
  );
  const listed = useMemo(() => {
    const found = rows.filter((row) => nameOf(row).toLowerCase().includes(sought.toLowerCase()));
    return order ? sorted(found, order) : found;
  }, [rows, order, sought]);
  const pages = Math.ceil(listed.length / PAGE);
  const at = Math.max(
    0,
    listed.findIndex((row) => nameOf(row) === chosen),
  );
  // Choosing a row elsewhere turns to its page.
  const wanted = turned && turned.chosen === chosen ? turned.page : Math.floor(at / PAGE) + 1;
  const page = Math.min(wanted, pages);

  useEffect(() => {
    const [box, row] = [region.current, region.current?.querySelector("tr[data-chosen]")];
    if (!box || !(row instanceof HTMLElement)) return;
    const below = row.offsetTop - box.scrollTop;
    const hidden = below < (box.querySelector("thead")?.offsetHeight ?? 0);
    if (hidden || below + row.offsetHeight > box.clientHeight)
      box.scrollTop = row.offsetTop - box.clientHeight / 2;
  }, [chosen]);

  function sortBy(by: string, numeric: boolean) {
    // A third click gives back the first order.
    if (order?.by !== by) setOrder({ by, falling: numeric });
    else setOrder(order.falling === numeric ? { by, falling: !numeric } : null);
    setTurned({ page: 1, chosen });
  }
  const direction = order?.falling ? "descending" : "ascending";
  return (
    <>
      {rows.length > PAGE && (
        <TextInput
          size="xs"
          aria-label={`Find in ${name}`}
          placeholder={`Find among ${count(rows.length)} rows`}
          value={sought}
          onChange={({ target }) => setSought(target.value)}
        />
      )}
      <div
        ref={regionRef}
        role="region"
        aria-label={`Table: ${name}`}
        tabIndex={0}
        className="data-table"
      >
        <Table
          ref={measureTable}
          fz="xs"
          stickyHeader
          horizontalSpacing={4}
          verticalSpacing={4}
          tabularNums
        >
          <Table.Thead>
            <Table.Tr>
              {columns.map(({ heading, numeric, style }) => (
                <Table.Th
                  key={heading}
                  style={style}
                  aria-sort={order?.by === heading ? direction : undefined}
                >
                  {heading && rows.length > 2 ? (
                    <UnstyledButton title="Sort" onClick={() => sortBy(heading, numeric)}>
                      {heading}
                    </UnstyledButton>
                  ) : (
                    heading
                  )}
                </Table.Th>
              ))}
            </Table.Tr>
          </Table.Thead>
          <Table.Tbody>
            {listed.slice((page - 1) * PAGE, page * PAGE).map((row, index) => {
              const own = !!link && nameOf(row) === chosen;
              return (
                <Table.Tr
                  key={index}
                  data-chosen={own || undefined}
                  style={link && { cursor: "pointer" }}
                  onClick={link && (() => link.choose(own ? "" : nameOf(row)))}
                >
                  {columns.map(({ heading, style }, column) => (
                    <Table.Td key={heading} style={style}>
                      {link && !column ? (
                        <UnstyledButton title="Show on the map" aria-pressed={own}>
                          {nameOf(row)}
                        </UnstyledButton>
                      ) : (
                        cell(row[heading] ?? null, heading)
                      )}
                    </Table.Td>
                  ))}
                </Table.Tr>
              );
            })}
          </Table.Tbody>
        </Table>
      </div>
      {!widened && needed > room + 8 && (
        <Button
          variant="subtle"
          size="compact-xs"
          w="fit-content"
          onClick={() => widen({ name, rows })}
        >
          Show all {columns.length} columns
        </Button>
      )}
      {pages > 1 && (
        <Pagination
          size="xs"
          total={pages}
          value={page}
          withControls={false}
          onChange={(page) => setTurned({ page, chosen })}
        />
      )}
    </>
  );
}
