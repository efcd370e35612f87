package usage

import (
	"encoding/json"
	"testing"
)

func TestMoneyForPeople(t *testing.T) {
	for amount, text := range map[Money]string{
		0: "$0.00", 1: "$0.000000001", 420_000: "$0.0004", 999_999: "$0.001", 33_905_000: "$0.034", 4 * Cent: "$0.04",
		99_900_000: "$0.10", 1_835_000_000: "$1.84", 999_999_999: "$1.00", 120_450 * Cent: "$1,204.50", -Cent: "-$0.01",
	} {
		want(t, amount.Decimal(), amount.String(), text)
	}
	want(t, "JSON", string(must(json.Marshal([]Money{248_776_000, 0, 50 * Dollar}))), "[0.248776,0,50]")
}

func TestParseMoney(t *testing.T) {
	for text, amount := range map[string]Money{
		"5": 5 * Dollar, "\t$ .25\r\n": 25 * Cent, "1000.5": 100_050 * Cent, "0": 0, "0.000000001": 1,
		"7 USD": 7 * Dollar, "usd7": 7 * Dollar, "US$ 7": 7 * Dollar, "$7 usd": 7 * Dollar, "7$": 7 * Dollar, "7\u00a0Dollars": 7 * Dollar,
		"0.30000000000000004": 30 * Cent,
	} {
		want(t, text, must(ParseMoney(text)), amount)
	}
	for _, text := range []string{"", "$", ".", "-1", "1,50", "1,000", "1e3", "NaN", "€5", "9999999999", "1.2.3", "5 000", "5 EUR"} {
		if amount, err := ParseMoney(text); err == nil {
			t.Errorf("%q was read as %v", text, amount)
		}
	}
}

func FuzzParseMoney(f *testing.F) {
	f.Add("$1204.50")
	f.Add("999999999.999999999")
	f.Fuzz(func(t *testing.T, text string) {
		amount, err := ParseMoney(text)
		if err != nil {
			return
		}
		var again Money
		check(json.Unmarshal(must(json.Marshal(amount)), &again))
		want(t, text, again, amount)
		want(t, "negative", amount < 0, false)
	})
}
