package usage

import (
	"slices"
	"time"
)

// quarterMillis is the grain of running_totals.
const quarterMillis = int64(15 * time.Minute / time.Millisecond)

// A booking is how a call counts towards limits: in which scopes, when, and for how much.
type booking struct {
	agent, project int64 // ids of scopes
	heldAt         int64
	cost           Money
}

const selectBookings = `SELECT k.agent, c.project, c.held_at, c.cost FROM calls c CROSS JOIN kinds k ON k.id = c.kind`

func (b *booking) fields() []any { return []any{&b.agent, &b.project, &b.heldAt, &b.cost} }

// book adds an amount, which may be negative, to the running totals of b's scopes.
// Whatever changes a call's cost must call it.
func (t *tx) book(b booking, amount Money) error {
	if amount == 0 {
		return nil
	}
	scopes := []int64{0, b.agent, b.project}
	slices.Sort(scopes)
	for _, scope := range slices.Compact(scopes) {
		err := t.exec(`
			INSERT OR IGNORE INTO running_totals VALUES (?1, ?2, 0, coalesce(
				(SELECT total FROM running_totals WHERE scope = ?1 AND quarter <= ?2 ORDER BY quarter DESC LIMIT 1), 0))`,
			scope, b.heldAt/quarterMillis)
		if err != nil {
			return err
		}
		err = t.exec(`
			UPDATE running_totals SET cost = cost + iif(quarter = ?2, ?3, 0), total = total + ?3
			WHERE scope = ?1 AND quarter >= ?2`, scope, b.heldAt/quarterMillis, amount)
		if err != nil {
			return err
		}
	}
	return nil
}

// standing returns a scope's spending in a day or a month, in a time that does not grow with the calls.
// Where midnight falls inside a quarter, that quarter's calls from the other side are taken off.
func standing(q querier, scope Scope, p span) (Standing, error) {
	s := Standing{Since: p.start, ResetsAt: p.end}
	ids, err := scopeIDs(q, scope)
	if err != nil {
		return s, err
	}
	for _, id := range ids {
		part, err := one(q, func(s *Standing) []any { return []any{&s.Spent, &s.Held, &s.Queued} }, `
			SELECT
				coalesce((SELECT total FROM running_totals WHERE scope = ?1 AND quarter < ?3 ORDER BY quarter DESC LIMIT 1), 0) -
				coalesce((SELECT total FROM running_totals WHERE scope = ?1 AND quarter < ?2 ORDER BY quarter DESC LIMIT 1), 0) -
				(SELECT coalesce(sum(cost), 0) FROM calls c INDEXED BY calls_by_time CROSS JOIN kinds k ON k.id = kind
					WHERE held_at >= ?2 * ?4 AND held_at < ?5 AND ?1 IN (0, agent, project)) -
				(SELECT coalesce(sum(cost), 0) FROM calls c INDEXED BY calls_by_time CROSS JOIN kinds k ON k.id = kind
					WHERE held_at >= ?6 AND held_at < ?3 * ?4 AND ?1 IN (0, agent, project)),
				(SELECT coalesce(sum(cost), 0) FROM holds CROSS JOIN calls c ON c.id = call_id CROSS JOIN kinds k ON k.id = kind
					WHERE held_at >= ?5 AND held_at < ?6 AND ?1 IN (0, agent, project)),
				(SELECT coalesce(sum(held), 0) FROM batches CROSS JOIN calls c ON c.id = first_call CROSS JOIN kinds k ON k.id = kind
					WHERE held_at >= ?5 AND held_at < ?6 AND ?1 IN (0, agent, project))`,
			id, p.start.UnixMilli()/quarterMillis, (p.end.UnixMilli()+quarterMillis-1)/quarterMillis, quarterMillis, p.start.UnixMilli(), p.end.UnixMilli())
		if err != nil {
			return s, err
		}
		open := part.Held + part.Queued
		s.Spent, s.Held, s.Queued = s.Spent+part.Spent-open, s.Held+open, s.Queued+part.Queued
	}
	return s, nil
}

// forgetTotals drops the running totals before a moment, but for the calls that the ledger still has.
func (t *tx) forgetTotals(before time.Time) error {
	quarter := before.UnixMilli() / quarterMillis
	if err := t.exec(`DELETE FROM running_totals WHERE quarter < ?`, quarter); err != nil {
		return err
	}
	err := t.exec(`
		UPDATE running_totals AS r SET total = n.total
		FROM (SELECT scope, quarter, sum(cost) OVER (PARTITION BY scope ORDER BY quarter) AS total FROM running_totals) AS n
		WHERE (r.scope, r.quarter) = (n.scope, n.quarter)`)
	if err != nil {
		return err
	}
	kept, err := all(t, (*booking).fields, selectBookings+` WHERE c.held_at < ?`, quarter*quarterMillis)
	if err != nil {
		return err
	}
	for _, b := range kept {
		if err := t.book(b, b.cost); err != nil {
			return err
		}
	}
	return nil
}
