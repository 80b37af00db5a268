package e2e

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"winnow/internal/source/convert/sample"
)

const invoiceSchema = `{
  "type": "object",
  "properties": {
    "supplier": {"type": "string", "description": "The company that sent the invoice"},
    "invoice_number": {"type": "string"},
    "date": {"type": "string", "format": "date", "description": "The day on which it was issued"},
    "currency": {"enum": ["CHF", "EUR", "USD"]},
    "lines": {"type": "array", "description": "One for each thing that is billed", "items": {
      "type": "object",
      "properties": {"item": {"type": "string"}, "quantity": {"type": "integer"}, "price": {"type": "number"}},
      "required": ["item", "quantity", "price"], "additionalProperties": false
    }},
    "total": {"type": "number", "description": "The amount due"}
  },
  "required": ["supplier", "invoice_number", "date", "currency", "lines", "total"],
  "additionalProperties": false
}`

const invoiceConfig = `x-model: &model
  base_url: ${PROVIDER_URL}
  api_key_env: PROVIDER_KEY
  price: {input: 1, cached_input: 0.5, output: 4}
models:
  main: {<<: *model, model: main}
  spare: {<<: *model, model: spare}
tools:
  add_supplier:
    url: ${SERVICE_URL}/suppliers
    method: POST
    approval: true
    parameters: {type: object, properties: {name: {type: string, description: The name to enter in the books}}, required: [name]}
tasks:
  invoices:
    schema: invoice.schema.json
    models: [main, spare]
    max_retries: 1
    tools: [add_supplier]
    grounded: [supplier, invoice_number, total, lines.item, lines.price]
    rules:
      - {check: "record.lines.map(l, l.quantity * l.price).sum() == record.total", message: The lines must add up to the total.}
    review:
      - {when: "record.total > 9000", message: An invoice of over 9000 needs a second look.}
`

// invoice is a made-up one. All of it follows from its number.
type invoice int

// The invoices on which the scripted model does not simply succeed.
const (
	misreadInvoice     invoice = 403
	misdatedInvoice    invoice = 407
	largeInvoice       invoice = 405
	newSupplierInvoice invoice = 410
	reaskedInvoice     invoice = 402
	fallenBackInvoice  invoice = 408
)

type invoiceLine struct {
	item            string
	quantity, cents int
}

func (n invoice) number() string { return fmt.Sprintf("INV-2026-%04d", int(n)) }
func (n invoice) id() string     { return n.number() + ".pdf" }
func (n invoice) date() time.Time {
	return time.Date(2026, 11, 1+int(n)%28, 0, 0, 0, 0, time.UTC)
}

func (n invoice) supplier() string {
	return []string{"Example Print Works", "Sample Office Supply", "Specimen Furniture", "Example Paper Mill"}[n%4]
}

func (n invoice) lines() (lines []invoiceLine, total int) {
	goods := []invoiceLine{
		{"Copy paper A4, box", 12, 2450}, {"Envelopes C5, 500", 4, 3890}, {"Toner, black", 3, 11900}, {"Archive boxes", 20, 365},
		{"Desk lamp", 2, 8450}, {"Whiteboard markers", 6, 1275}, {"Label rolls", 8, 940},
	}
	for i := range 3 + int(n)%2 {
		lines = append(lines, goods[(int(n)+i)%len(goods)])
	}
	if n == largeInvoice {
		lines = append(lines, invoiceLine{"Standing desk", 14, 74000})
	}
	for _, l := range lines {
		total += l.quantity * l.cents
	}
	return lines, total
}

func amount(cents int) string { return fmt.Sprintf("%d.%02d", cents/100, cents%100) }

func (n invoice) record() string {
	lines, total := n.lines()
	var items []string
	for _, l := range lines {
		items = append(items, fmt.Sprintf(`{"item":%q,"quantity":%d,"price":%s}`, l.item, l.quantity, amount(l.cents)))
	}
	return fmt.Sprintf(`{"supplier":%q,"invoice_number":%q,"date":%q,"currency":"CHF","lines":[%s],"total":%s}`,
		n.supplier(), n.number(), n.date().Format(time.DateOnly), strings.Join(items, ","), amount(total))
}

func (n invoice) pdf() string {
	const ink, grey, blue, pale = "0.13 0.15 0.18", "0.42 0.45 0.49", "0.13 0.27 0.47", "0.93 0.95 0.98"
	var page strings.Builder
	box := func(colour string, x, y, width, height float64) {
		fmt.Fprintf(&page, "%s rg %g %g %g %g re f\n", colour, x, y, width, height)
	}
	write := func(colour string, size, x, y float64, text string) {
		fmt.Fprintf(&page, "BT %s rg /F %g Tf %.2f %g Td (%s) Tj ET\n", colour, size, x, y, text)
	}
	// In Helvetica a digit is 0.556 of the size wide, and a point half of that.
	figure := func(size, right, y float64, digits string) {
		write(ink, size, right-size*(0.556*float64(len(digits))-0.278*float64(strings.Count(digits, "."))), y, digits)
	}

	box(blue, 0, 788, 600, 12)
	write(blue, 24, 56, 725, n.supplier())
	write(grey, 11, 56, 705, "1 Example Street, 8000 Zurich")
	write(ink, 18, 56, 645, "Invoice")
	for i, fact := range [][2]string{{"Number", n.number()}, {"Date", n.date().Format("2 January 2006")}, {"Currency", "CHF"}} {
		write(grey, 12, 56, 618-19*float64(i), fact[0])
		write(ink, 12, 130, 618-19*float64(i), fact[1])
	}
	box(pale, 46, 521, 508, 26)
	for i, heading := range []string{"Item", "Quantity", "Price", "Amount"} {
		write(blue, 11, []float64{56, 309, 425, 506}[i], 530, heading)
	}
	lines, total := n.lines()
	y := 500.0
	for _, l := range lines {
		write(ink, 12, 56, y, l.item)
		figure(12, 350, y, strconv.Itoa(l.quantity))
		figure(12, 450, y, amount(l.cents))
		figure(12, 544, y, amount(l.quantity*l.cents))
		box("0.86 0.88 0.91", 46, y-10, 508, 0.6)
		y -= 29
	}
	write(blue, 14, 350, y-8, "Total due")
	figure(14, 544, y-8, amount(total))
	write(grey, 11, 56, y-70, "Please pay within 30 days. Thank you for your order.")
	return sample.PDF(page.String())
}

var invoiceNumber = regexp.MustCompile(`INV-2026-(\d{4})`)

// readingInvoices is a model that gets most invoices right.
func readingInvoices(c call) reply {
	number, _ := strconv.Atoi(invoiceNumber.FindStringSubmatch(c.text())[1]) // the pattern takes only digits
	n := invoice(number)
	record, isFirst := n.record(), !strings.Contains(c.text(), "You have failed")
	switch {
	case n == newSupplierInvoice && c.results() == nil:
		name, _ := json.Marshal(n.supplier()) // any string can be encoded
		return reply{calls: []string{`add_supplier {"name":` + string(name) + `}`}}
	case n == misdatedInvoice:
		record = strings.Replace(record, n.date().Format(time.DateOnly), n.date().Format("2 January"), 1)
	case n%10 == misreadInvoice%10, n == reaskedInvoice && isFirst, n == fallenBackInvoice && c.model == "main":
		record = strings.Replace(record, `"quantity":`, `"quantity":1`, 1)
	case n%5 == 1:
		record = strings.TrimSuffix(record, "}") + ",}"
	}
	return giving(c, record)
}

// readInvoices makes the task invoices, with two batches. In october all is done. november has
// records, rejects and waiting jobs, and a sample for a certificate of which a part is judged.
func (p *project) readInvoices() {
	p.t.Helper()
	p.newService(nil)
	p.write("invoice.schema.json", invoiceSchema)
	p.write("winnow.yaml", invoiceConfig)
	p.provider.script(readingInvoices)
	run := func(batch string, first, last invoice) {
		args := []string{"run", "invoices", "--batch", batch}
		for n := first; n <= last; n++ {
			args = append(args, p.write(n.id(), n.pdf()))
		}
		p.winnow(args...).exits(0)
	}
	run("october", 304, 309)
	run("november", 400, 423)

	p.winnow("certify", "invoices", "--batch", "november", "--target", "90%", "--sample", "60").exits(1)
	listing := p.winnow("judge", "invoices", "--batch", "november", "--json", "--limit", "22")
	p.winnow("judge", "invoices", "--batch", "november", "--from", p.write("verdicts.jsonl", verdictsOn(listing))).exits(0)
}
