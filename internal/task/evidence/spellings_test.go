package evidence_test

import (
	"encoding/json"
	"strings"
	"testing"

	"winnow/internal/task/evidence"
	"winnow/internal/task/schema"
)

// reading lists, with semicolons between them, values that a document has and values that it has not.
type reading struct{ document, right, wrong string }

func checkReadings[T json.Number | string](t *testing.T, readings []reading) {
	t.Helper()
	for _, r := range readings {
		for want, values := range map[bool]string{true: r.right, false: r.wrong} {
			for _, value := range strings.FieldsFunc(values, func(r rune) bool { return r == ';' }) {
				if got := quote(t, r.document, T(value)); (got != "") != want {
					t.Errorf("%s in %q: found %q, want found to be %v", value, r.document, got, want)
				}
			}
		}
	}
}

func TestSigns(t *testing.T) {
	t.Parallel()
	checkReadings[json.Number](t, []reading{
		{"Saldo 742,10-", "-742.1", "742.1"}, {"742,10- 1.500,00", "-742.1;1500", "742.1;-1500"}, {"742,10 €-", "-742.1", "742.1"},
		{"742,10-EUR", "-742.1", "742.1"}, {"| 250- |", "-250", "250"}, {"Saldo 1.250- EUR", "-1250", "1250"}, {"58.20−", "-58.2", "58.2"},
		{"-GBP 58.20", "-58.2", "58.2"}, {"-US$58.20", "-58.2", "58.2"}, {"GBP -58.20", "-58.2", "58.2"}, {"GBP-58.20", "-58.2", "58.2"},
		{"£-58.20", "-58.2", "58.2"}, {"–€ 58,20", "-58.2", "58.2"}, {"－５８", "-58", "58"}, {"-Rs. 500", "-500", "500"}, {"Fee   -$     58.20", "-58.2", "58.2"},
		{"Balance: - 310.00", "-310", "310"}, {"| Refund | − $310 |", "-310", "310"}, {"Rabatt - 5,00 €", "-5;5", ""}, {"-1 234,50", "-1234.5", "1234.5;234.5"},
		{"Balance: - USD 310.00", "-310", "310"}, {"Refund − 310.00", "-310", "310"},
		{`{"a":-5}`, "-5", "5"}, {"<a>-5</a>", "-5", "5"}, {"fee,2025-01-06,-3.00,6952.47", "-3;6952.47", "3;-6952.47"}, {"minus 5 degrees", "-5", "5"},
		{"| Loss | $ | (4,310 | ) |", "-4310", "4310"}, {"| Loss | ( | 4,310 | ) |", "-4310", "4310"}, {"Loss    (310)", "-310", "310"},
		{"Total: ($49.00)", "-49", "49"}, {"Loss $(4,310)", "-4310", "4310"}, {"| (5.2)% |", "-5.2", "5.2"}, {"| (5.2 | )% |", "-5.2", "5.2"}, {"(1,234.50)", "-1234.5", "1234.5"},
		{"a fee of fifty dollars ($50.00)", "50", ""}, {"thirty (30) days", "30", "-30"}, {"(1) Scope", "1", "-1"}, {"Tel: (209) 333", "209", "-209"},
		{"Reviews (1,234)", "1234", ""}, {"| Film | (2019) |", "2019", "-2019"},
		{"利益 ▲1,250", "-1250", "1250"}, {"利益 △ 1,250", "-1250", "1250"}, {"▲2.5%", "2.5", ""}, {"▼2.5%", "-2.5", ""},
		{"|~~5~~|(45)|-7|-|8|9-|", "-45;-7;8;-9", "45;7;-8;9"}, {"Amount 1250-", "-1250", "1250"}, {"-XOF 5820", "-5820", "5820"}, {"a loss of $(4.2) million", "-4.2e6", "4.2e6;-4.2"}, {"| Loss | (45) |", "-45", "45"},
		{"Loss (4,310 )", "-4310", "4310"}, {"Loss|(4,310|)", "-4310", "4310"}, {"Loss\t$\t(4,310\t)\t$\t(21\t)", "-4310;-21", "4310;21"},
		{"Tax (310) 95 (12)", "-310;95;-12", "-95"}, {"Tax\n(310)\n95", "-310", ""}, {"The deposit (1,500.00) is due", "1500", ""}, {"Ann (42), of York", "42", "-42"},
		{"| Refund | 45,10 - |", "-45.1", "45.1"}, {"Fee\t45.00\t-\t955.00", "45;955", "-45;-955"},
		{"615.20 DR", "615.2;-615.2", ""}, {"615.20CR", "615.2;-615.2", ""},

		{"10-20", "10;20", "-10;-20"}, {"10.50-20.50", "10.5;20.5", "-10.5;-20.5"}, {"10,50 € - 20,50 €", "10.5;20.5", "-10.5;-20.5"}, {"$3-$5", "3;5", "-3;-5"},
		{"10 EUR-20 EUR", "10;20", "-10;-20"}, {"2024-03-05", "2024", "-2024;-3;-5"}, {"- 5 apples", "5", "-5"}, {"- $5.00 for handling", "5", "-5"},
		{"100,- EUR", "100", "-100"}, {"Fr. 100.–", "100", "-100"}, {"Rs. 500/-", "500", "-500"}, {"Total:- 500", "500", "-500"}, {"Widget - 5 pieces", "5", "-5"},
		{"a 5-day week", "5", "-5"}, {"10- and 20-year", "10", "-10"}, {"Total -------- 5.00", "5", "-5"}, {"5.00--------", "5", "-5"}, {"-----\n5.00", "5", "-5"},
		{"| Fee | - | 25.00 |", "25", "-25"}, {"Fee   -   25.00   -", "25", "-25"}, {"5.00—a lot", "5", "-5"}, {"3〜5", "5", "-5"}, {"INV-310", "310", "-310"},
	})
}

func TestDecimalMarks(t *testing.T) {
	t.Parallel()
	checkReadings[json.Number](t, []reading{
		{"12.500 EUR, 35,90 EUR", "12500;35.9", "12.5;3590"}, {"12,500 kg, 35,90 EUR", "12.5", "12500"}, {"12.500 kg, $35.90", "12.5", "12500"},
		{"12,500 and 35.90", "12500", "12.5"}, {"12.500", "12.5;12500", ""}, {"12,500 kg", "12.5;12500", ""}, {"$12,500", "12500", "12.5"},
		{"Rp 125.000", "125000", "125"}, {"KWD 12.500", "12.5", ""}, {"Diesel 1.650 EUR/l", "1.65", ""}, {"B2,10,450", "10;450", ""},
		{"Items 1,2 and 3 cost $1,299", "1299", ""}, {"Sizes 38,40 only. Price 1,299", "1299", ""}, {"Bluetooth 5.0, Akku 4.000 mAh", "4000", ""},
		{"Price 12.500, fee 35,90", "12500", "12.5"}, {"Weight 1,250 kg, price 4,99 EUR", "1.25", "1250"},
		{"12.500 EUR", "12500", "12.5"}, {"12.500 KWD", "12.5", ""}, {"Total 12 500 €", "12500", "12;500"}, {"Widget 2 500 €", "2;500", ""},
		{"1.200,- EUR", "1200", "1.2"}, {"1.234.567 und 12.500", "12500", "12.5"}, {"7.1 Kaufpreis\n12.500 EUR", "12500", ""},
		{"am 24.12. für 12.500 EUR und 35,90 EUR", "12500", "12.5"}, {"CHF 1’250.50 und 2.500 kg", "1250.5;2.5", "2500;250.5"},
		{"₹1,25,000.50", "125000.5", "25000.5;1"}, {"| 1 234,50 |", "1234.5", "1;234.5"}, {"Total : 1 234 567,89 €", "1234567.89", "567.89;234567.89"},
		{"١٢٬٥٠٠٫٧٥", "12500.75", "12"}, {"१२५", "125", ""}, {"๑๒", "12", ""},
	})
}

func TestScalesAndFractions(t *testing.T) {
	t.Parallel()
	checkReadings[json.Number](t, []reading{
		{"$4.2 million", "4200000", "4.2;1000000;4200"}, {"$4.2\nmillion", "4200000", "4.2"}, {"€1,5 Mrd.", "1500000000", "1.5"}, {"£3.5bn", "3.5e9", "3.5"}, {"$5M", "5e6", "5"},
		{"55401 MN", "55401", ""}, {"$80k", "80000", "80"}, {"5m", "5", ""}, {"5 mm", "5", "5e6"}, {"4K screen", "4", ""}, {"$4.20 T", "4.2", ""}, {"2.5 lakh", "250000", "2.5"}, {"3 mil millones", "3e9", "3;3000"},
		{"-$4.2 million", "-4.2e6", "4.2e6"}, {"$3-5 million", "3e6;5e6", "5"}, {"250 TEUR", "250;250000", ""}, {"6%", "6;0.06", "0.6"}, {"6 per cent", "6;0.06", ""},
		{"1½", "1.5", "1;2;0.5;11;5.5"}, {"1 ½", "1.5", "1;0.5"}, {"1 1/2 cups", "1.5", "1;2;0.5"}, {"2-3/4 in", "2.75", "0.75;-0.75"}, {"¾", "0.75", "3;4"}, {"-½", "-0.5", "0.5"},
		{"⅓", "0.33;0.333", "0.3;3"}, {"page 1/2", "1;2;0.5", ""}, {"1/2/2024", "", "0.5"},
		{"$19^99", "19.99", "19;99;1999"}, {"$19⁹⁹", "19.99", "19;1999"}, {"19^99 €", "19.99", "19"}, {"10^6", "1e6", "10;6;106"}, {"1.5 × 10^(-3)", "0.0015", "1.5;10;3;-3"},
		{"1,250^1", "1250", "1;12501"}, {"5 m^2", "5", "2"}, {"~~1200~~ 900", "900", "1200"}, {"~~1200~~900", "900", "1200;1200900"}, {"~~~~~ 5 ~~~~~", "5", ""},
	})
}

func TestEastAsianNumbers(t *testing.T) {
	t.Parallel()
	checkReadings[json.Number](t, []reading{
		{"7億2000万円", "720000000", "7;7e8;2000;2e7"}, {"1億2,345万6,789円", "123456789", "6789;345"}, {"3万5000", "35000", "5000;30000"}, {"2千5百万", "25000000", "5000000;2000"},
		{"1.2万亿", "1.2e12", "12000"}, {"1兆2000億", "1.2e12", "2e11"}, {"5000万円", "5e7", "5000"}, {"△3億5000万円", "-3.5e8", "3.5e8"}, {"3万5万", "30000;50000", ""},
		{"1,250 千円", "1250;1250000", ""}, {"1,250百万円", "1250;1.25e9", ""}, {"5千克", "5", ""}, {"3억 5000만원", "3.5e8", "5e7;3e8"}, {"제3조", "3", ""},
		{"叁万贰仟元整", "32000", "30000;2000;3;2"}, {"壹佰零伍元伍角陆分", "105.56", "105;5;150"}, {"三万五", "35000", "5"}, {"十五个", "15", "5;10"}, {"二〇二四年", "2024", "2"},
		{"一亿零三百万", "103000000", "3000000"}, {"金壱萬弐千円", "12000", "2000"}, {"两台", "2", ""}, {"三点五", "3.5", "3"}, {"百分之五", "", "100"}, {"百分之十五", "15;0.15", "100"}, {"统一", "", "1"},
	})
}

func TestNumbersInWords(t *testing.T) {
	t.Parallel()
	checkReadings[json.Number](t, []reading{
		{"Twelve months", "12", "2"}, {"twenty-five", "25", "20;5;-5"}, {"twenty-\nfive", "25", "20;5"}, {"one hundred and five", "105", "1;100;5"},
		{"two million, three hundred thousand", "2300000", "2000000;300000"}, {"a thousand", "1000", "1"}, {"half a million", "500000", "1000000;0.5"},
		{"two and a half", "2.5", "2;0.5"}, {"one and a half million", "1500000", "1"}, {"two point five", "2.5", "2;5"}, {"two dozen", "24", "2"}, {"two thirds", "0.67", "2"},
		{"between one hundred and two hundred", "100;200", "102"}, {"the twenty-first floor", "21", "1;20"}, {"fifteen hundred", "1500", "15"}, {"five percent", "5;0.05", ""},
		{"Five Hundred and 50/100 Dollars", "500.5", "500"}, {"ten dollars and five cents", "10.05", "10"}, {"someone often", "", "1;10"}, {"one, two", "1;2", "3"},
	})
}

func TestDates(t *testing.T) {
	t.Parallel()
	for document := range strings.SplitSeq("5 March 2024;March 5, 2024;Mar. 5th, 2024;the 5th day\nof March, 2024;the fifth of March 2024;05-Mar-24;05MAR2024;5 Mar '24;"+
		"5.3.2024;05.03.24;5. 3. 2024;2024/3/5;20240305;2024-03-05T10:00:00Z;05/03/2024 25/03/2024;03/05/2024 03/25/2024;5. März 2024;5 mars 2024;5 de marzo de 2024;"+
		"5 de março de 2024;5 maart 2024;5 marca 2024;5 марта 2024 г.;2024. március 5.;5 במרץ 2024;٥ مارس ٢٠٢٤;2024年3月5日;２０２４年 ３月 ５日;二〇二四年三月五日;2024년 3월 5일;"+
		"令和6年3月5日;R6.3.5;民國113年3月5日;5/3/2567 25/3/2567;5-7 March 2024;March 3-5, 2024;Statement 2024\n05 Mar  Coffee  12.50;Tue Mar 5 14:30:00 UTC 2024;qty 3 March 5, 2024", ";") {
		checkReadings[string](t, []reading{{document, "2024-03-05;2024-03;2024-03-05T00:00:00Z", "2024-05-03;2024-03-06;2023-03-05;2024-04-05;1924-03-05;2005-03-24;2024-05"}})
	}
	checkReadings[string](t, []reading{
		{"03/05/2024", "2024-03-05;2024-05-03", ""}, {"03/14/58", "1958-03-14", ""}, {"1er février 2024", "2024-02-01", ""}, {"平成元年1月8日", "1989-01-08", ""},
		{"05 03 2024", "2024-03-05", ""}, {"2024: 15 Mar 16 Mar Tea", "2024-03-15;2024-03-16", "2016-03-15"},
		{"15 March 2024", "", "2024-03-05;2024-03-01;2024-03-20"}, {"March 2024", "2024-03", "2024-03-01;2024-03-20"}, {"5 March", "", "2024-03-05"},
		{"5 March 2023, paid in 2024", "", "2024-03-05"}, {"10.5.3.24", "", "2024-03-05"}, {"01.03.2024-31.03.2024", "2024-03-01;2024-03-31", ""},
		{"~~5 March 2024~~ 6 March 2024", "2024-03-06", "2024-03-05"}, {"2024\n03/05  Tea\n03/25  Coffee", "2024-03-05", "2024-05-03"},

		{"1:00:17 PM", "13:00:17;13:00", "01:00:17;13:00:00"}, {"10:30 p.m.", "22:30:00", "10:30"}, {"12:15 am", "00:15", "12:15"}, {"3pm", "15:00", "03:00"},
		{"14h30", "14:30", ""}, {"14.30 Uhr", "14:30:00", ""}, {"$14.30", "", "14:30"}, {"午後3時半", "15:30", "03:30"}, {"2:00-4:00 pm", "14:00;16:00", "04:00"},
		{"5 March 2024 at 2:30 pm", "2024-03-05T14:30:00;2024-03-05T14:30:00Z;2024-03-05 14:30", "2024-03-05T02:30:00;2024-03-06T14:30:00"},
		{"Date: 5 March 2024\nTime: 14:30", "2024-03-05T14:30:00", ""}, {"5.3.2024 10:00\n6.3.2024 11:00", "2024-03-06T11:00:00", "2024-03-06T10:00:00;2024-03-05T11:00:00"},
		{"10:00 on 5 March 2024 to 11:00 on 6 March 2024", "2024-03-05T10:00:00;2024-03-06T11:00:00", "2024-03-05T11:00:00"},
		{"Tue, 5 Mar 2024 14:30:00 +0200", "2024-03-05T14:30:00+02:00;2024-03-05T12:30:00Z", "2024-03-05T14:30:00Z"},
		{"2024-03-05T14:30:00.250Z", "2024-03-05T14:30:00.250Z;2024-03-05T14:30:00Z", ""},
	})
}

func TestBrokenLinesAndNotation(t *testing.T) {
	t.Parallel()
	const table = "A1   Steel bracket for     2    5.00\n     wall mount-\n     ing, large\nB2   Hinge                 1    3.00\nC3   Latch                 4    1.00"
	const blocks = "Acme Ltd              Beta Inc\n12 Main Street        9 Mill Lane\nSpringfield 12345     Shelbyville"
	checkReadings[string](t, []reading{
		{"it is un-\nsafe here", "unsafe;un-safe", "safe;un;safe here"}, {"it is un-\r\n  safe", "unsafe", "safe"}, {"it is un\u00ad\nsafe", "unsafe", "safe;un"},
		{"by Hewlett-\nPackard", "Hewlett-Packard", "Hewlett;Packard"}, {"Done.  The Manu-\nfacturing arm", "The Manufacturing arm", "Manu"},
		{"|self- adhesive re‐ placement|1|", "self-adhesive replacement", "placement"}, {"|Coffee- Dark Roast|1|", "Coffee;Dark Roast", ""},
		{"|Item|Qty|\n|Nut|1|\n|Steel bracket|2|\nPage 1\f|Item|Qty|\n|for walls| |\n|Hinge|3|\nPage 2", "Steel bracket for walls", "Steel bracket Hinge"},
		{"Rating: AA-\nAcme Corp", "AA-;Acme Corp", ""}, {"Acme -\nBeta", "Acme;Beta", ""}, {"well-known", "", "wellknown"},
		{table, "Steel bracket for wall mounting, large;Hinge", "Steel bracket for large;Hinge Latch;wall mount;Steel bracket for Hinge"},
		{"Manu-      2    5.00\nfacturing", "Manufacturing", "Manu;facturing"},
		{blocks, "Acme Ltd, 12 Main Street, Springfield 12345;9 Mill Lane\nShelbyville", "12 Main Street, Shelbyville;Acme Ltd, 9 Mill Lane;Acme Ltd, Springfield 12345"},
		{"| Acme Ltd | Beta Inc |\n| 12 Main Street | 9 Mill Lane |", "Beta Inc, 9 Mill Lane", "Acme Ltd, 9 Mill Lane"},
		{"Acme Ltd | Beta Inc\n12 Main Street | 9 Mill Lane\nSpringfield", "Acme Ltd, 12 Main Street, Springfield", "Beta Inc 12 Main Street;9 Mill Lane, Springfield"},
		{"| Ann | Lee | 12 | 34 |", "Ann Lee", "1234"},
		{"Suite 5\n12 Main Street", "Suite 5, 12 Main Street", "Suite 512 Main Street"},
		{`| a \| b |`, "a | b;a|b", ""}, {"the ~~old~~ new name", "the new name", "old"}, {"[Picture A]", "", "A;Picture"},
		{"H_2O, 5 m^2", "H2O;H₂O;5 m²;5 m2", ""}, {"Acme^1", "Acme", ""}, {"10^6", "10⁶", "106;6"}, {"INV_2024", "", "INV2024"},
		{"<n>Tom &amp; Jo</n>", "Tom & Jo", ""}, {`{"n":"Caf\u00e9 \"X\""}`, `Café "X"`, ""},
		{"742,10-", "-742.10;742,10-", "742,10"}, {"-$5.00", "-$5.00", "$5.00"}, {"7億2000万", "7億2000万", "2000万"}, {"12.500 und 35,90", "12500", "12.5"},
		{"€5", "EUR", "USD"},
	})
}

func TestAWholeTokenIsPreferred(t *testing.T) {
	t.Parallel()
	for value, want := range map[any]int{json.Number("47"): 18, "47": 18, "Brand": 21} {
		if found, _ := evidence.Find("Brand47, A-47 and 47 Brand", value, []string{""}); len(found) != 1 || found[0].Start != want {
			t.Errorf("%v: got %v, want it at %d", value, found, want)
		}
	}
}

func TestAFieldMayAskForLess(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		description, record string
		want                bool
	}{
		{"", `{"n":4.2}`, false}, {"", `{"revenue_millions":4.2}`, true}, {"", `{"revenueBn":4.2}`, false}, {"", `{"n":4.2,"unit":"million"}`, true},
		{"Revenue in millions of dollars", `{"n":4.2}`, true}, {"Without thousands separators", `{"n":4.2}`, false},
		{"", `{"n":58.2}`, false}, {"The debit, as a positive number", `{"n":58.2}`, true}, {"Credits as a positive number, negative for debits", `{"n":58.2}`, false},
	} {
		s, err := schema.Compile([]byte(`{"type":"object","properties":{"n":{"type":"number","description":"`+c.description+`"}}}`), nil)
		if err != nil {
			t.Fatal(err)
		}
		if _, missing := evidence.Check("$4.2 million, -58.20", decode(c.record), evidence.Fields{All: true, Shape: s.Shape()}); (missing == nil) != c.want {
			t.Errorf("%s with %q: missing %v", c.record, c.description, missing)
		}
	}
}

func TestDatesInCellsAndRanges(t *testing.T) {
	t.Parallel()
	checkReadings[string](t, []reading{
		{"| 14 | Feb | 2024 |", "2024-02-14", "2024-02-15"}, {"| Feb | 14 | 2024 |", "2024-02-14", ""}, {"Born\t14\t02\t84", "1984-02-14", "1984-04-02"},
		{"| 14 | / | 02 | / | 2024 |", "2024-02-14", ""}, {"| 2024 | 年 | 3 | 月 | 5 | 日 |", "2024-03-05", "2024-05-03"},
		{"| 05 | 03 | 2024 |\n25/03/2024", "2024-03-05", "2024-05-03"}, {"| 5 | 3 | 2024.50 |", "", "2024-03-05"}, {"| 5 | 3 |\n| 2024 |", "", "2024-03-05"},
		{"In 2024\n| 05 Mar | 2000 |", "2024-03-05", ""},
		{"from 1 to 31 January 2024", "2024-01-01;2024-01-31", "2024-01-13"}, {"March 3 and 7, 2025", "2025-03-03;2025-03-07", "2025-03-05"},
		{"1 March to 15 April 2024", "2024-03-01;2024-04-15", "2024-03-15"},
	})
}
