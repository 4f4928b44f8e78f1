package schema

import "slices"

// Select returns the first alternative that allows v, or else the first of v's type, or else s.
// A walker calls it at each value.
func (s *Schema) Select(v Value) *Schema {
	if i := slices.IndexFunc(s.AnyOf, func(a *Schema) bool { return a.Allows(v) }); i >= 0 {
		return s.AnyOf[i]
	}
	if i := slices.IndexFunc(s.AnyOf, func(a *Schema) bool { return a.Types.Has(v.Type()) }); i >= 0 {
		return s.AnyOf[i]
	}
	return s
}

// Fill returns v with defaults for its missing keys, at every depth, and with integers such as 21.0 spelled as 21.
// A key that is present is kept, even if it is zero or null.
func (s *Schema) Fill(v Value) Value {
	switch s = s.Select(v); {
	case v.Type() == TypeInteger && !s.Types.Has(TypeFraction) && v.Decimal().Magnitude() < MaxNumberLength:
		v.Text = v.Decimal().integerText()
	case v.Kind == Array && s.Items != nil:
		v.Items = slices.Clone(v.Items)
		for i, item := range v.Items {
			v.Items[i] = s.Item(i).Fill(item)
		}
	case v.Kind == Object:
		v.Members = slices.Clone(v.Members)
		for i, m := range v.Members {
			if member := s.Member(m.Key); member != nil {
				v.Members[i].Value = member.Fill(m.Value)
			}
		}
		for _, p := range s.Properties {
			if p.Schema.Default.Exists() && v.index(p.Name) < 0 {
				v.Members = append(v.Members, Member{p.Name, p.Schema.Default})
			}
		}
	}
	return v
}
